export const STYLE: string = `
:root { color-scheme: light dark; --page: #fcfbf9; --ink: #23252b; --dim: #656a75; --rule: #e2dfd9; --panel: #f3f1ed;
  --accent: #2f5fc4; --prompt: #e9effb; --bad: #b3261e; --added: #dcf3df; --removed: #fbe0de; }
@media (prefers-color-scheme: dark) {
  :root { --page: #16181d; --ink: #dfe2e8; --dim: #969ca9; --rule: #2d313a; --panel: #1e2128;
    --accent: #8db0fa; --prompt: #1f2a40; --bad: #f2948d; --added: #1c3524; --removed: #42211f; }
}
* { box-sizing: border-box; }
body { display: grid; grid-template-columns: 17rem minmax(0, 54rem); justify-content: center; gap: 2.5rem; margin: 0;
  padding: 0 1.25rem; background: var(--page); color: var(--ink); font: 16px/1.55 system-ui, sans-serif; }
nav { position: sticky; top: 0; max-height: 100vh; padding: 2.75rem 0; overflow-y: auto; font-size: .85rem; }
nav a { display: block; padding: .3rem .75rem; border-left: 2px solid var(--rule); overflow: hidden; color: var(--dim);
  text-decoration: none; text-overflow: ellipsis; white-space: nowrap; }
nav a:hover, nav a:focus { border-color: var(--accent); color: var(--ink); }
main { padding: 2.5rem 0 6rem; overflow-wrap: anywhere; }
@media (max-width: 60rem), print { body { display: block; } nav { display: none; } }
h1 { margin: 0; font-size: 1.6rem; line-height: 1.25; }
a { color: var(--accent); }
img { display: block; max-width: 100%; max-height: 32rem; margin: .6rem 0; border-radius: 6px; }
code, pre, .call summary { font: .84rem/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
code { padding: .1em .3em; border-radius: 4px; background: var(--panel); }
pre { margin: .6rem 0; padding: .7rem .9rem; border-radius: 8px; overflow: auto; background: var(--panel); }
pre code { padding: 0; }
.facts, .who { color: var(--dim); font-size: .85rem; }
.who { margin: 1.4rem 0 .3rem; font-weight: 600; }
.who span { margin-left: .6rem; font-weight: 400; }
.prompt { margin-top: 2.2rem; padding: .7rem 1rem .85rem; border-radius: 10px; background: var(--prompt); scroll-margin: 1rem; }
.prompt .who { margin-top: 0; color: var(--accent); }
.plain { white-space: pre-wrap; }
.prose :is(h1, h2, h3, h4, h5, h6) { margin: 1.2rem 0 .4rem; font-size: 1.05rem; }
.prose p { margin: .6rem 0; }
.prose blockquote { margin: .6rem 0; padding-left: 1rem; border-left: 3px solid var(--rule); color: var(--dim); }
.prose table { display: block; overflow-x: auto; border-collapse: collapse; }
.prose :is(th, td) { padding: .3rem .7rem; border: 1px solid var(--rule); overflow-wrap: normal; }
details { margin: .45rem 0; }
summary { color: var(--dim); cursor: pointer; }
.call, .note { border: 1px solid var(--rule); border-radius: 8px; overflow: hidden; }
.call summary, .note summary { padding: .4rem .8rem; }
.call b { color: var(--ink); }
.call pre { max-height: 32rem; margin: 0; border-top: 1px solid var(--rule); border-radius: 0; }
.note .prose, .note .plain { padding: 0 1rem .5rem; }
.thinking { color: var(--dim); font-size: .92rem; }
.bad { color: var(--bad); }
pre :is(ins, del) { display: inline-block; min-width: 100%; text-decoration: none; }
pre ins { background: var(--added); }
pre del { background: var(--removed); }
`;
