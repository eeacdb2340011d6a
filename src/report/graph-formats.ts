// The edges of `graph` as text, and as drawings with a box around each namespace.
import { groupBy } from '../collections/group-by.js';
import { formatRef, keyOf, type ObjectRef } from '../meta/object.js';
import { escapeText, toJson } from '../text/escape.js';
import { counted } from '../text/phrases.js';
import type { Edge } from './graph.js';

const isBroken = ({ resolves }: Edge): boolean => resolves === false;

function text(edges: readonly Edge[]): string {
  const callers = [...groupBy(edges, ({ from }) => keyOf(from)).values()];
  const sections = callers.map((own) => {
    const width = own.reduce((most, { name }) => Math.max(most, name.length), 0);
    const lines = own.flatMap((edge) => {
      const { name, to, resolves, cause, field } = edge;
      const answer = to ? formatRef(to) : resolves ? 'resolves' : 'outside the cluster, or not in sight';
      const line = `  ${name.padEnd(width)}  ${isBroken(edge) ? 'DOES NOT RESOLVE' : answer}`;
      const place = edge.in ? `${edge.in.kind} ${edge.in.name}, ${field}` : field;
      return [`${line}  (${place})`, ...(cause ? [`    ${cause.message}`] : [])];
    });
    return `${[formatRef(own[0].from), ...lines].map(escapeText).join('\n')}\n\n`;
  });
  const total = `${counted(edges.length, 'use')} by ${counted(callers.length, 'caller')}`;
  return `${sections.join('')}${total}, ${edges.filter(isBroken).length} broken\n`;
}

interface Vertex {
  readonly id: string;
  readonly label: string;
  readonly namespace: string;
  readonly isBroken: boolean;
}

interface Drawing {
  /** By namespace. The empty one has what belongs to none. */
  readonly groups: readonly [string, readonly Vertex[]][];
  readonly arrows: readonly { from: string; to: string; label: string; isBroken: boolean }[];
}

/** A name that no object answers is drawn by itself: beside its caller if it is broken, and otherwise outside. */
function drawingOf(edges: readonly Edge[]): Drawing {
  const vertices = new Map<string, Vertex>();
  const idOf = (label: string, namespace: string, broken = false): string => {
    const key = `${namespace}/${label}/${String(broken)}`;
    const vertex = vertices.get(key) ?? { id: `n${vertices.size}`, label, namespace, isBroken: broken };
    vertices.set(key, vertex);
    return vertex.id;
  };
  const ofObject = ({ kind, name, namespace }: ObjectRef): string => idOf(`${kind} ${name}`, namespace);
  const arrows = edges.map((edge) => {
    const { from, to, name } = edge;
    const broken = isBroken(edge);
    const ends = { from: ofObject(from), to: to ? ofObject(to) : idOf(name, broken ? from.namespace : '', broken) };
    return { ...ends, label: to ? name : broken ? 'does not resolve' : '', isBroken: broken };
  });
  return {
    groups: [...groupBy(vertices.values(), ({ namespace }) => namespace)],
    arrows: [...groupBy(arrows, ({ from, to }) => `${from} ${to}`).values()].map(([first, ...more]) => {
      const others = new Set(more.map(({ label }) => label).filter((label) => label !== first.label)).size;
      return others > 0 ? { ...first, label: `${first.label} and ${others} more` } : first;
    }),
  };
}

const RED = '#c62828';
const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function mermaid(edges: readonly Edge[]): string {
  // Mermaid reads HTML and Markdown even between quotes.
  const quoted = (label: string): string =>
    `"${escapeText(label).replace(/[^-. a-z\d]/giu, (one) => `#${one.codePointAt(0) ?? 0};`)}"`;
  const { groups, arrows } = drawingOf(edges);
  const boxes = groups.flatMap(([namespace, vertices], index) => {
    const lines = vertices.map((one) => `${one.id}[${quoted(one.label)}]${one.isBroken ? ':::broken' : ''}`);
    return namespace === '' ? lines : [`subgraph s${index} [${quoted(namespace)}]`, ...indented(lines), 'end'];
  });
  const links = arrows.map(
    ({ from, to, label, isBroken }) => `${from} ${isBroken ? '-.-x' : '-->'}${label && `|${quoted(label)}|`} ${to}`,
  );
  const style = edges.some(isBroken) ? [`classDef broken stroke:${RED},color:${RED}`] : [];
  return `${['flowchart LR', ...indented([...boxes, ...links, ...style])].join('\n')}\n`;
}

function dot(edges: readonly Edge[]): string {
  const quoted = (label: string): string => `"${escapeText(label).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')}"`;
  const attributes = (one: { label: string; isBroken: boolean }): string =>
    `[label=${quoted(one.label)}${one.isBroken ? `, color="${RED}", fontcolor="${RED}", style=dashed` : ''}];`;
  const { groups, arrows } = drawingOf(edges);
  const boxes = groups.flatMap(([namespace, vertices], index) => {
    const lines = vertices.map((one) => `${one.id} ${attributes(one)}`);
    return namespace === ''
      ? lines
      : [`subgraph cluster_${index} {`, ...indented([`label=${quoted(namespace)};`, ...lines]), '}'];
  });
  const links = arrows.map((one) => `${one.from} -> ${one.to} ${attributes(one)}`);
  return `${['digraph names {', ...indented(['rankdir=LR;', 'node [shape=box];', ...boxes, ...links]), '}'].join('\n')}\n`;
}

export const GRAPH_FORMATS = { text, json: (edges: readonly Edge[]): string => toJson({ edges }), mermaid, dot };
