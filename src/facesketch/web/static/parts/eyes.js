// Eye positions. As text they are "X1,Y1,X2,Y2" in the picture's pixels, and then any page's
// number, which is the form that the server takes and that addresses hold.

export function eyesText(points, page) {
  const rounded = points.flat().map((value) => Number(value.toFixed(2)));
  return (page ? [...rounded, page] : rounded).join();
}

export function parseEyes(text) {
  const [x1, y1, x2, y2, page] = text.split(",").map(Number);
  return { points: [[x1, y1], [x2, y2]], page };
}

export const midpoint = ([[x1, y1], [x2, y2]]) => [(x1 + x2) / 2, (y1 + y2) / 2];
export const direction = ([[x1, y1], [x2, y2]]) => [x2 - x1, y2 - y1];
export const distance = (points) => Math.hypot(...direction(points));

/** The pages of an answer of /api/uploads/ID. Only those of a file with several have numbers. */
export const pagesOf = (seen) => seen.pages ?? [seen];

/** Its faces on all pages, the largest first, as `{ eyes, drawn }` with the eyes as text. */
export function facesOf(seen) {
  return pagesOf(seen)
    .flatMap(({ faces, page }) => faces.map((face) => ({ ...face, page })))
    .sort((one, other) => one.number - other.number)
    .map(({ eyes, page, drawn }) => ({ eyes: eyesText(eyes, page), drawn }));
}

/** The eyes of its face if it has exactly one, and otherwise null: the user has to choose. */
export function onlyEyes(seen) {
  const faces = facesOf(seen);
  return faces.length === 1 ? faces[0].eyes : null;
}
