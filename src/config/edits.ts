// Changes to the config document that disturb as little of it as they can.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, Pair, Scalar, YAMLMap } from 'yaml';
import type { Json } from '../util/json.ts';
import { type Entry, trailTo } from './document.ts';

export function setKey(document: Document, key: readonly string[], value: Json | undefined): void {
  const name = key.at(-1) ?? '';
  if (value !== undefined) put(document, sectionAt(document, key.slice(0, -1)), name, value);
  else if (document.hasIn(key)) remove(sectionAt(document, key.slice(0, -1)), name);
}

export function addOwner(document: Document, personId: string): void {
  const root = sectionAt(document, []);
  const owners = root.get('owners', true);
  const listed: Json[] = [(isNode(owners) ? owners.toJS(document) : undefined) ?? []].flat();
  if (listed.includes(personId)) return;
  if (isSeq(owners)) owners.add(document.createNode(personId));
  else put(document, root, 'owners', [...listed, personId]);
}

/** Changes a setting where it stands, dotted or nested. A new one is written dotted. */
export function setSetting(document: Document, key: string, value: Json | undefined): void {
  const settings = sectionAt(document, ['settings']);
  const entry = trailTo(settings, key)?.at(-1);
  const isSection = isMap(entry?.pair.value);
  if (value === undefined) {
    if (entry && !isSection) remove(entry.map, String(entry.pair.key));
    return;
  }
  if (entry && isSection) unnest(entry);
  put(document, entry?.map ?? settings, entry ? String(entry.pair.key) : key, value);
}

/** Frees a name for a value: `trigger: { every: 3 }` becomes `trigger:` and `trigger.every: 3`. */
function unnest({ map, pair }: Entry): void {
  if (!isMap(pair.value)) return;
  const children = pair.value.items.map(
    ({ key, value }) => new Pair(withComments(new Scalar(`${pair.key}.${key}`), key), value),
  );
  map.items.splice(map.items.indexOf(pair) + 1, 0, ...children);
}

function sectionAt(document: Document, key: readonly string[]): YAMLMap {
  const root = asSection(document, document.contents);
  document.contents = root;
  return key.reduce((parent, name) => {
    const section = asSection(document, parent.get(name, true));
    parent.set(new Scalar(name), section);
    return section;
  }, root);
}

function asSection(document: Document, node: unknown): YAMLMap {
  const own = isAlias(node) ? document.createNode(node.toJS(document)) : node;
  if (isMap(own) && own.items.length > 0) return own;
  return withComments(new YAMLMap(document.schema), node);
}

function put(document: Document, section: YAMLMap, name: string, value: Json): void {
  const node = document.createNode(value, { flow: Array.isArray(value), aliasDuplicateObjects: false });
  const pair = section.items.find(({ key }) => String(key) === name);
  if (pair) pair.value = withComments(node, pair.value);
  else section.add(new Pair(new Scalar(name), node));
}

/** The comment above a removed key may head the keys below it too, so it stays. */
function remove(section: YAMLMap, name: string): void {
  const index = section.items.findIndex(({ key }) => String(key) === name);
  const [removed] = section.items.splice(index, 1);
  const comment = isScalar(removed?.key) ? removed.key.commentBefore : undefined;
  if (!comment) return;
  const next = section.items[index]?.key;
  if (isScalar(next)) next.commentBefore = [comment, next.commentBefore].filter(Boolean).join('\n');
  else section.comment = [comment, section.comment].filter(Boolean).join('\n');
}

function withComments<T extends object>(node: T, old: unknown): T {
  if (!isNode(old)) return node;
  const { comment, commentBefore, spaceBefore } = old;
  return Object.assign(node, { comment, commentBefore, spaceBefore }, isAlias(old) ? {} : { anchor: old.anchor });
}
