// The style of an HTML report and of the playground. It holds nothing from a report.

const HUES = [215, 30, 150, 285, 345, 185, 75, 250];

export const COLOURS = HUES.length;

export const STYLE = `
:root{color-scheme:light dark;--page:#fff;--ink:#1d2430;--faint:#5b6575;--rule:#d8dde5;--panel:#f5f7fa;--red:#b3202c;--amber:#8a5a00;--green:#17692f;--blue:#1657b8;--del:#ffe9e9;--ins:#e2f7e7;--chip:90%;--chip-ink:24%}
@media(prefers-color-scheme:dark){:root{--page:#11151c;--ink:#e2e7ef;--faint:#9aa5b5;--rule:#2e3644;--panel:#191f29;--red:#ff8e94;--amber:#e9b65a;--green:#6fd48c;--blue:#83b4ff;--del:#3a1c21;--ins:#15311f;--chip:22%;--chip-ink:84%}}
*{box-sizing:border-box}[hidden]{display:none!important}
body{max-width:76rem;margin:0 auto;padding:1.5rem;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
h1{margin:0;font-size:1.4rem}h2{margin:1.5rem 0 .5rem;font-size:1rem;color:var(--level)}
header>p{margin:.25rem 0 .75rem}aside{margin-bottom:.75rem;padding:.5rem .75rem;border-radius:6px;background:var(--panel)}aside .line{font:inherit}
:focus-visible{outline:2px solid var(--blue);outline-offset:-2px}[type=checkbox]:focus-visible{outline-offset:2px}::placeholder{color:var(--faint)}
.level-error{--level:var(--red)}.level-warning{--level:var(--amber)}.level-notice{--level:var(--blue)}.level-none{--level:var(--faint)}
nav{display:flex;flex-wrap:wrap;gap:.5rem;align-items:center;padding:.5rem 0;background:var(--page);border-bottom:1px solid var(--rule)}
nav>*{max-width:100%;padding:.25rem .6rem;border:1px solid var(--rule);border-radius:6px;background:var(--panel);color:inherit;font:inherit}
nav>input{flex:1 1 12rem}nav>label,nav>button,summary{cursor:pointer}nav b{color:var(--level)}nav>output{padding:0;border:0;background:none;color:var(--faint)}
.long .batch{content-visibility:auto;contain-intrinsic-block-size:auto calc(var(--rows)*2.5rem)}
.item{margin-bottom:.35rem;border:1px solid var(--rule);border-left:3px solid var(--level);border-radius:6px}
.long .body{content-visibility:auto;contain-intrinsic-block-size:auto 20rem}
.item>summary,div.item{padding:.3rem .75rem}div.item{padding-left:1.7rem}[open]>summary{background:var(--panel)}
code,.line,.change{font:13px/1.5 ui-monospace,SFMono-Regular,Menlo,Consolas,monospace}code{font-weight:600}
small{display:block;color:var(--faint)}.item>summary::after,div.item::after{content:'';display:block;clear:both}
.body{padding:.5rem .75rem}.line,.sides p{margin:0;min-height:1.5em;white-space:pre-wrap}
.line{--hang:calc(var(--indent,0)*1ch + 2ch)}.body .line{padding-left:var(--hang);text-indent:calc(-1*var(--hang))}.body .line:hover{background:var(--panel)}
.line.removed,.line.refused,.type.removed{color:var(--red)}.line.added,.type.added{color:var(--green)}.line.warning,.line.changed,.type{color:var(--amber)}.faint,i{color:var(--faint)}.line.heading{font-weight:600}
.change{margin:.4rem 0}.inner{margin-left:1.25rem}.sides{display:grid;grid-template-columns:1fr 1fr;gap:0 .4rem}
.sides>*{min-width:0;padding:0 .5rem;text-decoration:none}del:not(:empty){background:var(--del)}ins:not(:empty){background:var(--ins)}
.owner,.origin{display:inline-block;margin-left:.4rem;padding:0 .45rem;border-radius:4px;font:12px/1.5 system-ui,sans-serif;text-indent:0}.line .owner,.origin{user-select:none}
.owner{background:hsl(var(--hue) 70% var(--chip));color:hsl(var(--hue) 70% var(--chip-ink))}
${HUES.map((hue, index) => `.c${index}{--hue:${hue}}`).join('')}
@media(min-width:44rem){
small{float:right;margin-left:1rem}
.body .blamed{display:flow-root;padding-left:calc(13.5rem + var(--hang))}.who{float:left;width:13rem;margin-left:calc(-13.5rem - var(--hang));text-align:right;text-indent:0}
}
@media(min-width:44rem) and (min-height:30rem){nav{position:sticky;top:0;z-index:1}.item>summary{scroll-margin-top:9rem}}
@media(max-width:30rem){body{padding:.75rem}}
`;
