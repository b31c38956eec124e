// The views, in the header's order. An address starts with a view's `name`.
// A view that is `under` another has no link of its own in the header.
import { CasesView } from "./cases/view.js";
import { DrawView } from "./draw/view.js";
import { GalleryView } from "./gallery/view.js";
import { ReviewView } from "./review/view.js";
import { SearchView } from "./search/view.js";
import { StylesView } from "./styles/view.js";

export const VIEWS = [
  { name: "draw", title: "Draw", icon: "draw", component: DrawView },
  { name: "search", title: "Search", icon: "search", component: SearchView },
  { name: "cases", title: "Cases", icon: "cases", component: CasesView },
  { name: "review", title: "Review", under: "cases", component: ReviewView },
  { name: "gallery", title: "Gallery", icon: "gallery", component: GalleryView },
  { name: "styles", title: "Styles", icon: "styles", component: StylesView },
];
