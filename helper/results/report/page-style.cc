// SPDX-License-Identifier: GPL-2.0-only

#include "html.h"

namespace ns3::themis
{

const char* const PAGE_STYLE = R"css(
* { box-sizing: border-box }
[hidden] { display: none !important }
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2026; background: white; max-width: 76em;
       margin: 0 auto; padding: 1.5em 1em; overflow-wrap: anywhere }
h1 { font-size: 1em; font-weight: 600; color: #555c66; margin: 0 }
h2 { font-size: 1.2em; margin: 2em 0 .6em; padding-top: .8em; border-top: 1px solid #dde1e6 }
h3 { font-size: .93em; margin: .8em 0 .2em }
#answer { font-size: clamp(1.15em, 3.2vw, 1.5em); line-height: 1.35; margin: .4em 0 .8em; max-width: 44em }
nav { display: flex; flex-wrap: wrap; gap: .2em 1.2em; font-size: .93em }
a { color: #0b5394 }
figcaption, .aside { font-size: .87em; color: #555c66 }
.lines { white-space: pre-line }
pre { background: #f3f5f7; padding: .8em; border-radius: 4px; white-space: pre-wrap }
summary, button, label { cursor: pointer }
input, select, button { font: inherit; color: inherit }
select, input[type=search] { padding: .3em .5em; border: 1px solid #8b939e; border-radius: 4px;
                             background: white; max-width: 100%; min-width: 0 }
:focus-visible { outline: 2px solid #0b5394; outline-offset: 1px }
.failed { border-left: 4px solid #bb5566; padding-left: .6em; margin: .5em 0 }
.failures { max-height: 60vh; overflow-y: auto }
.controls { display: flex; flex-wrap: wrap; align-items: center; gap: .3em .8em; margin: .6em 0 }
.controls label { display: flex; align-items: center; gap: .6em; max-width: 100%; white-space: nowrap }
.controls input { width: 20em }

/* Tables */
.table { overflow: auto; max-height: 75vh }
table { border-collapse: separate; border-spacing: 0; font-variant-numeric: tabular-nums; font-size: .93em }
th, td { padding: .3em .7em; text-align: left; vertical-align: top; border-bottom: 1px solid #dde1e6; white-space: pre }
th { border-color: #1c2026; position: sticky; top: 0; background: white }
tbody tr:hover { background: #f3f5f7 }
.number { text-align: right }
th button { border: 0; background: none; padding: 0; white-space: pre }
th button::after { content: " ↕" / ""; color: #8b939e }
th[aria-sort=ascending] button::after { content: " ↑" / ""; color: #0b5394 }
th[aria-sort=descending] button::after { content: " ↓" / ""; color: #0b5394 }

/* Explanations, in Paul Tol's colours, which the colour-blind can tell apart */
.explanations { max-height: max(90vh, 60em); overflow-y: auto }
.explanations details { margin: .6em 2px }
.explanations ol { margin: .4em 0 1em; padding-left: 1.5em; max-width: 60em }
.bar { display: flex; height: 1.7em; margin-top: .2em }
.bar span { font-size: .8em; line-height: 2.1; text-align: center; white-space: nowrap; overflow: hidden;
            box-shadow: inset -1px 0 white }
.parts { display: flex; flex-wrap: wrap; gap: 0 1.2em; list-style: none; padding: 0; margin: .4em 0; font-size: .87em }
.parts i { display: inline-block; width: .8em; height: .8em; margin-right: .4em }
.p0 { background: #dddddd } .p1 { background: #44aa99 } .p2 { background: #332288; color: white }
.p3 { background: #88ccee } .p4 { background: #ddcc77 } .p5 { background: #882255; color: white }
.p6 { background: #cc6677 } .p7 { background: #117733; color: white } .p8 { background: #999933 }

/* The network. The scale darkens and widens step by step, so it needs no sense of hue. */
.l0 { --l: #c9ced6; --lw: 1 }    .q0 { --q: #c9ced6; --qw: 1 }
.l1 { --l: #f3cf45; --lw: 1.6 }  .q1 { --q: #f3cf45; --qw: 1.6 }
.l2 { --l: #fbae1c; --lw: 1.8 }  .q2 { --q: #fbae1c; --qw: 1.8 }
.l3 { --l: #f78d14; --lw: 2 }    .q3 { --q: #f78d14; --qw: 2 }
.l4 { --l: #ec6b26; --lw: 2.2 }  .q4 { --q: #ec6b26; --qw: 2.2 }
.l5 { --l: #d94d3d; --lw: 2.4 }  .q5 { --q: #d94d3d; --qw: 2.4 }
.l6 { --l: #bc3754; --lw: 2.6 }  .q6 { --q: #bc3754; --qw: 2.6 }
.l7 { --l: #982766; --lw: 2.8 }  .q7 { --q: #982766; --qw: 2.8 }
.l8 { --l: #741a6e; --lw: 3 }    .q8 { --q: #741a6e; --qw: 3 }
.l9 { --l: #4d0d6c; --lw: 3.2 }  .q9 { --q: #4d0d6c; --qw: 3.2 }
.l10 { --l: #1f0c48; --lw: 3.4 } .q10 { --q: #1f0c48; --qw: 3.4 }
#by-load:checked ~ * path { stroke: var(--l); stroke-width: var(--lw) }
#by-queue:checked ~ * path { stroke: var(--q); stroke-width: var(--qw) }
#by-load:checked ~ * i { background: var(--l) }
#by-queue:checked ~ * i { background: var(--q) }
#by-load:checked ~ * .for-queue, #by-queue:checked ~ * .for-load { display: none }
[name=measure] { position: absolute; opacity: 0 }
[name=measure] + label { display: inline-block; padding: .3em 1.1em; border: 1px solid #8b939e; border-radius: 4px 0 0 4px }
#by-queue + label { border-left: 0; border-radius: 0 4px 4px 0; margin-right: 1.5em }
[name=measure]:checked + label { background: #1c2026; border-color: #1c2026; color: white }
[name=measure]:focus-visible + label { outline: 2px solid #0b5394; outline-offset: 2px }
.legend { display: inline-flex; flex-wrap: wrap; gap: 0 1.2em; margin: .5em 0; font-size: .87em }
.legend > span { white-space: nowrap }
.legend i { display: inline-block; width: 1.1em; height: .8em }
.network { display: flex; flex-wrap: wrap; gap: .8em; margin-top: .5em }
.part { flex: 1 1 auto; min-width: min(20em, 100%); max-width: 100%; padding: 0 .8em; border: 1px solid #dde1e6; border-radius: 6px }
.pictures { display: flex; flex-wrap: wrap; gap: .5em 1em; align-items: end }
.pictures figure { max-width: 100%; text-align: center }
.pictures figure > div { overflow-x: auto }
.pictures svg { display: block; max-width: 100%; margin: auto; outline-offset: -2px }
.links path { fill: none }
.links .worst { fill: white; --l: #1c2026; --q: #1c2026; --lw: 1.5; --qw: 1.5 }
.links .reach { --l: transparent; --q: transparent; --lw: 9; --qw: 9; stroke-linecap: round }
.links .chosen .reach { --l: #3aa0ff70; --q: #3aa0ff70 }
.nodes { pointer-events: none }
.nodes rect { fill: #eef1f4; stroke: #555c66; stroke-width: .7 }
.nodes .npu { fill: #ddeeff }
.nodes text { font-size: 9px; text-anchor: middle; dominant-baseline: central }
.part h3 + h3 { margin-top: 0 }
.part > p { margin: .5em 0; width: 0; min-width: 100% }
.strip { display: flex; height: .7em; max-width: 30em; margin-bottom: .2em }
.worst-ways ol { margin: 0; padding-left: 1.5em; font-size: .87em }
#readout { position: sticky; bottom: .5em; margin: .6em 0; padding: .4em .8em; min-height: 3.8em; border-radius: 6px;
           background: #f3f5f7; border: 1px solid #dde1e6; font-size: .87em; white-space: pre-line; pointer-events: none }
#readout.idle { position: static }

/* Figures */
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21em, 100%), 1fr)); gap: 2em }
figure { margin: 0 }
img { width: 100% }

@media print {
  * { print-color-adjust: exact }
  nav, #readout { display: none }
  .table, .explanations, .failures { max-height: none }
}
)css";

} // namespace ns3::themis
