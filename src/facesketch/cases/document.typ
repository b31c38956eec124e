// Sets the blocks of document.py. They arrive as strings, which Typst never reads as markup.
#let data = json(bytes(sys.inputs.document))
#let (muted, line-colour) = (rgb("#566066"), rgb("#c9ced1"))

#set document(title: data.title)
#set text(font: data.fonts, size: 9.5pt, lang: "en")
#set par(leading: 0.6em, spacing: 1em)
#set page(
  paper: data.paper,
  margin: (x: 18mm, top: 18mm, bottom: 22mm),
  footer: context text(7.5pt, muted, grid(
    columns: (1fr, auto),
    gutter: 1em,
    data.footer, [Page #counter(page).display("1 of 1", both: true)],
  )),
)
#show heading.where(level: 1): set text(17pt)
#show heading.where(level: 2): it => block(
  above: 1.6em, width: 100%, inset: (bottom: 5pt), stroke: (bottom: 1pt), sticky: true,
  text(12.5pt, it.body),
)
#show heading.where(level: 3): set text(10.5pt)
#show heading.where(level: 3): set block(above: 1.5em, below: 0.8em)
// A path or a hash has no spaces, and would otherwise run out of its cell.
#show regex("[!-~]{20,}"): it => it.text.clusters().chunks(10).map(array.join).join(h(0pt))

// Text that starts in a right-to-left script is ordered that way as a whole.
#let typed(words) = {
  let leftward = words.contains(regex("^\P{L}*[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}]"))
  if leftward { align(left, text(dir: rtl, words)) } else { words }
}

// An SVG is the one kind of image that can be built from a string.
#let picture(figure) = layout(space => {
  let (width, height) = figure.size.map(str)
  let svg = (
    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 ", width, " ", height, "'><image href='",
    figure.image, "' width='", width, "' height='", height, "'/></svg>",
  ).join()
  let inside = if figure.image == "" { text(muted)[No longer held] } else {
    image(bytes(svg), format: "svg", width: 100%, height: 100%, fit: "contain", alt: figure.caption.first())
  }
  block(width: 100%, height: space.width * 1.25, stroke: 0.5pt + line-colour, align(center + horizon, inside))
})

#let figures(part) = for (place, row) in part.figures.chunks(part.columns).enumerate() {
  block(breakable: false, grid(
    columns: (1fr,) * part.columns,
    column-gutter: 3mm,
    row-gutter: 2mm,
    ..row.enumerate().map(((x, one)) => grid.cell(x: x, y: 0, picture(one))),
    ..row.enumerate().map(((x, one)) => grid.cell(x: x, y: 1, {
      set text(7.5pt, muted)
      set par(spacing: 0.6em)
      for line in one.caption { block(typed(line)) }
    })),
  ))
}

#let rows(part) = {
  set table(stroke: (_, _) => (bottom: 0.5pt + line-colour), inset: (left: 0pt, right: 8pt, y: 4pt))
  if part.header == () {
    table(columns: (42mm, 1fr), ..part.rows.map(((label, value)) => (text(muted, label), typed(value))).flatten())
  } else {
    table(
      // The last column, which has the longest text, starts at the same place in every table.
      columns: (78mm / (part.header.len() - 1),) * (part.header.len() - 1) + (1fr,),
      table.header(..part.header.map(strong)),
      ..part.rows.flatten().map(typed),
    )
  }
}

#for part in data.blocks {
  if part.kind == "title" {
    pagebreak(weak: true)
    heading(level: 1, part.text)
  } else if part.kind in ("heading", "subheading") {
    heading(level: if part.kind == "heading" { 2 } else { 3 }, part.text)
  } else if part.kind == "caution" {
    block(width: 100%, fill: rgb("#fdf6e7"), stroke: (left: 3pt + rgb("#b7791f")), inset: 7pt, breakable: false, sticky: true, part.text)
  } else if part.kind == "table" {
    rows(part)
  } else if part.kind == "figures" {
    figures(part)
  } else {
    par(if part.kind == "small" { text(8pt, muted, part.text) } else { part.text })
  }
}
