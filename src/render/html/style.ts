/** Blue is what transcripts list, and orange what they do not: a pair that colour-blind readers can tell apart. */
export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f5f6f8; --ink: #1c2026; --dim: #5c6570; --line: #dde1e6;
  --link: #1f5cb3; --seen: #3572c6; --unseen: #c25e00; --faint: #a9b3bf; --good: #1a7f37; --bad: #c62828; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14171c; --panel: #1e232b; --ink: #e6e9ee; --dim: #9aa4b1; --line: #323a45;
    --link: #8bbaf8; --seen: #6ea8f5; --unseen: #f5a24b; --faint: #5d6877; --good: #5fcf80; --bad: #ff7b72; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; }
main { max-width: 900px; margin: 0 auto; padding: 28px 20px 56px; }
.brand { margin: 0; color: var(--dim); font-size: 13px; letter-spacing: .03em; }
h1 { margin: 4px 0; font-size: 26px; line-height: 1.25; }
h2 { margin: 44px 0 4px; padding-top: 24px; border-top: 2px solid var(--line); font-size: 20px; }
h3, figcaption { margin: 30px 0 8px; font-size: 16px; font-weight: 600; }
p { margin: 12px 0; } a { color: var(--link); }
.detail { margin-top: 0; }
.dim { color: var(--dim); font-size: 13px; }
.strong { font-size: 17px; }
.good td:last-child { color: var(--good); font-weight: 600; }
.bad { color: var(--bad); font-weight: 600; }
p.warn, .warn td:first-child { color: var(--unseen); }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 20px 0; }
.figures div { padding: 12px 14px; border-radius: 8px; background: var(--panel); }
dt, dd small { display: block; color: var(--dim); font-size: 13px; font-weight: 400; }
dd { margin: 0; overflow-wrap: normal; font-size: 26px; font-weight: 600; }
.scroll { margin: 20px 0 8px; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 0 6px 14px; border-bottom: 1px solid var(--line); text-align: left; }
th:first-child, td:first-child { padding-left: 0; }
td:not(.n) { min-width: 5.5em; white-space: pre-wrap; } td.short { white-space: pre; }
th { color: var(--dim); font-weight: 600; overflow-wrap: normal; }
.n { text-align: right; white-space: nowrap; }
.advice { margin: 0; padding: 0; list-style: none; }
.advice li { margin-bottom: 10px; padding: 12px 14px; border-radius: 8px; background: var(--panel); }
.advice b { font-weight: 600; }
.advice p { margin: 4px 0 0; }
.saving { float: right; margin-left: 16px; color: var(--good); font-weight: 600; }
code { font-size: 12px; } .advice code { white-space: nowrap; }
pre { margin: 6px 0 0; font-size: 13px; white-space: pre-wrap; }
figure { margin: 0; }
.band { fill: var(--seen); opacity: .2; } .trend { fill: none; stroke: var(--seen); stroke-width: 2; }
svg { display: block; width: 100%; height: auto; overflow: visible; font-size: 13px; fill: var(--ink); }
svg.narrow, svg.half { display: none; } svg.wide { max-width: 860px; } svg .halo { pointer-events: none; }
svg .dim { fill: var(--dim); font-size: 12px; }
svg .halo { paint-order: stroke; stroke: var(--page); stroke-width: 4px; stroke-linejoin: round; font-size: 12px; }
.seen { fill: var(--seen); } .unseen { fill: var(--unseen); } .faint { fill: var(--faint); } .track { fill: var(--panel); }
.grid { stroke: var(--line); } .leader { stroke: var(--faint); }
.kind, .cause { fill: var(--kind); } .reach { fill: transparent; } a:hover .reach { fill: var(--line); }
.cause-startup { --kind: #8c96a3; } .cause-replies { --kind: #e6b22e; } .cause-incoming { --kind: #3f7fd6; } .cause-output { --kind: #2f9e6e; }
.cause-cache-rebuild { --kind: #c4569c; } .cause-side-requests { --kind: #d9691a; } .cause-unexplained { --kind: #c3c9d1; }
 .jump { fill: var(--ink); stroke: var(--page); }
.startup { --kind: #8c96a3; } .tool-definitions { --kind: #566170; } .skill { --kind: #9a5fc7; } .hook { --kind: #e58bc0; }
.compaction-summary { --kind: #8a6a45; } .prompt { --kind: #2f9e6e; } .attachment { --kind: #9bd3b0; }
.result { --kind: #3572c6; } .tool-input { --kind: #e08a1e; } .reply { --kind: #f2cf5b; } .thinking { --kind: #7cc4ea; }
.unexplained { --kind: #d1403f; } .earlier-conversation { --kind: #c3c9d1; }
.ticks { stroke: var(--seen); stroke-width: 2; }
.skipped { fill: var(--page); stroke: var(--unseen); stroke-width: 1.5; }
.filled { fill: var(--seen); opacity: .55; } .pause { stroke: var(--bad); opacity: .6; }
.compaction { stroke: var(--unseen); stroke-width: 1.5; stroke-dasharray: 4 3; }
.legend { margin: 6px 0 0; color: var(--dim); font-size: 13px; }
.legend span { margin-right: 16px; white-space: nowrap; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: var(--seen); }
.legend .unseen, .legend .sent { background: var(--unseen); } .legend .faint { background: var(--faint); }
.legend .kind, .legend .cause { background: var(--kind); }
.legend .sent, .legend .skipped { border-radius: 50%; }
.legend .skipped { background: none; border: 1.5px solid var(--unseen); }
.legend .ticks { width: 2px; } .legend .pause { width: 2px; background: var(--bad); }
.legend .compaction { width: 0; background: none; border-left: 2px dashed var(--unseen); }
@media screen and (min-width: 1100px) {
  main:has(.columns) { max-width: 1200px; padding-top: 16px; }
  .columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(0, 1fr)); gap: 40px; }
  .columns svg.wide { display: none; } .columns svg.half { display: block; }
  .columns h3, .columns figcaption { margin-top: 14px; }
  .figures { margin: 12px 0; } .figures div { padding: 8px 14px; } dd small { display: inline; margin-left: 8px; }
}
@media screen and (max-width: 600px) {
  main { padding: 18px 14px 40px; } h1, dd { font-size: 21px; } table { font-size: 13px; } th, td { padding-left: 8px; }
  svg.wide, .spare { display: none; } svg.narrow { display: block; }
  .saving { float: none; display: block; margin: 0; }
}
@media print {
  * { print-color-adjust: exact; } main { max-width: none; padding: 0; } .scroll { overflow: visible; }
  figure, tr, li, .figures { break-inside: avoid; } h2, h3 { break-after: avoid; }
}
`;
