/** The page's script. The address alone says what is shown, so each view has a link, and Back works. */

import type { ExplorerData } from "../render/document.js";
import { hashOf, routeOf } from "../render/html/route.js";
import { sum } from "../util/collections.js";
import { boxAfter, flameHtml } from "./flame.js";
import { AllSamples } from "./selection.js";
import { detailOf, headHtml, listsHtml, orderHtml, type Page, sumOf, titleOf } from "./views.js";

const KEYS_HINT = "In the graph, the arrow keys move and Enter zooms in. Back zooms out.";

const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

const data: ExplorerData = JSON.parse(byId("data").textContent ?? "");
const all = new AllSamples(data.samples);
const page: Page = {
  totalUsd: sum(all.samples, ({ usd }) => usd),
  details: new Map(data.details),
  isCut: all.isCut,
};

byId("explorer").innerHTML = `<div id="head"></div>
<div class="controls"><input id="search" type="search" aria-label="Search" placeholder="Search for a file, command, tool or session"><span id="order"></span></div>
<p id="sum" role="status"></p><div id="flame"></div><p id="pointed" class="dim"></p><div id="lists"></div>`;
const [search, flame] = [byId("search") as HTMLInputElement, byId("flame")];
const reportTitle = document.title;
let shownDetail: string | null = null;
let overviewScroll = 0;

function show(): void {
  const selection = all.select(routeOf(location.hash));
  const detail = detailOf(selection.route);
  const wasInFlame = flame.contains(document.activeElement);
  if (shownDetail === null) overviewScroll = scrollY;
  document.body.classList.toggle("detail-view", detail !== null);
  document.title = selection.picked.length > 0 ? `${titleOf(selection)} · ${reportTitle}` : reportTitle;
  // All of this markup has its text escaped.
  byId("head").innerHTML = headHtml(selection, page);
  byId("order").innerHTML = orderHtml(selection);
  flame.innerHTML = flameHtml(selection);
  byId("lists").innerHTML = listsHtml(selection, page);
  byId("sum").textContent = sumOf(selection, page);
  if (search.value !== selection.route.search) search.value = selection.route.search;
  const firstBox = flame.querySelector("a");
  if (firstBox) firstBox.tabIndex = 0;
  byId("pointed").textContent = firstBox
    ? KEYS_HINT
    : selection.samples.length > 0
      ? "This has no smaller parts. Back zooms out."
      : "";

  if (detail !== shownDetail) scrollTo(0, detail === null ? overviewScroll : 0);
  shownDetail = detail;
  if (document.activeElement === search) return;
  // The link that had the focus is gone.
  const heading = byId("head").querySelector("h2");
  if (detail !== null || selection.kinds.length > 0 || wasInFlame) ((wasInFlame && firstBox) || heading)?.focus();
}

search.addEventListener("input", () => {
  const route = routeOf(location.hash);
  const hash = hashOf({ ...route, search: search.value });
  // One search is one step back, however many letters it has.
  if (route.search) history.replaceState(null, "", hash);
  else history.pushState(null, "", hash);
  show();
});

flame.addEventListener("keydown", (event) => {
  const box = event.target as HTMLElement;
  // Alt and an arrow is the browser's Back.
  if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
  event.preventDefault();
  const next = boxAfter(event.key, box) as HTMLElement | null | undefined;
  if (!next) return;
  [box.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
});

for (const type of ["pointerover", "focusin"])
  flame.addEventListener(type, ({ target }) => {
    const box = (target as Element).closest("a");
    if (box) byId("pointed").textContent = box.title;
  });

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
show();
