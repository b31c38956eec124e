// The views, in the header's order. An address starts with a view's `name`.
// A view that is `under` another has no link of its own in the header.
import { DrawView } from "./draw/view.js";

export const VIEWS = [
  { name: "draw", title: "Draw", icon: "draw", component: DrawView },
];
