/** For what src/page/ adds. */
export const EXPLORER_STYLE = `
.detail-view main > :not(#explorer, .brand, .notes) { display: none; }
.detail-view #explorer h2 { margin-top: 4px; padding-top: 0; border: 0; font-size: 24px; }
#explorer h2 { margin-top: 28px; padding-top: 18px; outline: none; }
#explorer nav { margin: 10px 0; color: var(--dim); font-size: 14px; }
#explorer table { font-size: 13px; } #explorer tr.dim { font-size: inherit; }
.controls { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: center; margin: 14px 0 10px; font-size: 14px; }
.controls input { flex: 1 1 220px; min-width: 0; padding: 7px 10px; border: 1px solid var(--faint); border-radius: 6px;
  background: var(--page); color: inherit; font: inherit; }
.controls [aria-current] { color: inherit; font-weight: 600; text-decoration: none; }
#explorer { --kind: var(--faint); }
.flame, .flame .below { display: flex; }
.flame .frame { flex: none; min-width: 0; }
.flame a { display: block; height: 42px; padding-top: 3px; border: solid var(--page); border-width: 0 1px 1px 0; border-radius: 3px;
  background: color-mix(in srgb, var(--kind) 42%, var(--page)); color: var(--ink); text-decoration: none; container-type: inline-size; }
.flame a > * { display: block; overflow: hidden; padding-left: 5px; font-size: 13px; line-height: 17px; text-overflow: ellipsis; white-space: nowrap; }
.flame a small { font-size: 12px; }
@container (max-width: 60px) { .flame a small { display: none; } }
@container (max-width: 26px) { .flame a span { display: none; } }
.flame a:hover { background: color-mix(in srgb, var(--kind) 60%, var(--page)); }
.flame a:focus-visible { outline: 2px solid var(--ink); outline-offset: -2px; }
#sum { font-weight: 600; }
#pointed { min-height: 3em; margin: 6px 0 0; }
@media print { .controls, #pointed { display: none; } }
`;
