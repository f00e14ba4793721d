import { expect, test } from 'vitest';
import { openWorld, use } from '../../kit/index.ts';
import { startSite } from './site.ts';

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('');
const prose = (word, count = 3) => many(count, (n) => `The ${word} was seen on day ${n}, and, they say, it did well. `);
const menu = `<div class="menu">${many(8, (n) => `<a href="/section/${n}">Section ${n}</a>`)}</div>`;

async function fetched(html, input = {}) {
  const site = await startSite((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
  const world = await openWorld({ settings: { 'web.privateHosts': site.host } });
  const result = await use(world, world.alice.in(world.group), 'web_fetch', { url: `${site.url}/a/b`, ...input });
  return result.replaceAll(site.url, 'SITE');
}

const story = `<title>Otters return</title>${menu}
  <div class="story">${many(6, (n) => `<p>${prose(`otter ${n}`)}`)}<p>${prose('river')} See <a href="../survey">the survey</a>.</div>
  <div class="sidebar"><h3>Most read</h3>${many(5, (n) => `<a href="/gossip/${n}">Gossip ${n}</a>`)}</div>
  <div id="comments"><p>First!</div><footer>All rights reserved</footer>`;

test('an article comes with its links, and without what surrounds it', async () => {
  const result = await fetched(story);
  expect(result).toMatch(/title="Otters return".*otter 0.*otter 5.*the survey \(SITE\/survey\)/s);
  expect(result).not.toMatch(/Section|Gossip|First!|rights/);
});

test('captions, bylines and promotion within an article go, and words within its sentences stay', async () => {
  const inside = `<div class="postAuthor">By Ann</div><figure><img alt="Fur"><p>A photo</figure>
    <p>Related: <a href="/stoats">Stoats</a><p>It began on <span class="date">Monday</span>.
    <p><a href="/report.pdf">Download the report</a></p>
    <div class="social-embed"><blockquote><p>We saw one, at last!</blockquote></div>`;
  const result = await fetched(story.replace('<p>', `${inside}<p>`));
  expect(result).toMatch(/began on Monday.*the report \(SITE\/report\.pdf\).*We saw one/s);
  expect(result).not.toMatch(/Ann|Fur|photo|Stoats/);
});

test('the whole page can be asked for', async () => {
  expect(await fetched(story, { whole: true })).toMatch(/Section 7 \(SITE\/section\/7\).*otter 5.*Gossip 4.*First!/s);
});

test('an index keeps every headline and its address', async () => {
  const teaser = (n) => `<div class="card"><h2><a href="post-${n}">Headline ${n}</a></h2><p>${prose('news')}</div>`;
  const result = await fetched(`<base href="/blog/"><div>${many(12, teaser)}</div><a href="?page=2">Older</a>`);
  expect(result.match(/Headline (\d+) \(SITE\/blog\/post-\1\)/g)).toHaveLength(12);
  expect(result).toContain('Older (SITE/blog/?page=2)');
});

test.each([
  ['a long first post', (n) => (n === 0 ? 30 : 1)],
  ['posts of one length', () => 4],
])('a thread with %s keeps every post and its author', async (_, length) => {
  const post = (n) =>
    `<div class="post"><div class="header"><a href="/u/${n}">user${n}</a></div><div class="text"><p>${prose(`reply${n}`, length(n))}</div></div>`;
  const result = await fetched(`${menu}<div>${many(5, post)}</div>`);
  expect(result.match(/user(\d).*\s+The reply\1/g)).toHaveLength(5);
});

test('a manual keeps its code, and a table its rows', async () => {
  const result = await fetched(`<main><div>${many(4, () => `<p>${prose('option')}`)}</div>
    <div class="sidebar"><pre>run --fast\n  --quiet</pre></div>
    <table><tr><th>Flag<th>Use${many(30, (n) => `<tr><td><p>-f${n}<td><p>Use ${n}`)}</table></main>`);
  expect(result).toContain('run --fast\n  --quiet');
  expect(result.match(/^\| -f(\d+) \| Use \1/gm)).toHaveLength(30);
});

test('a wiki page comes whole, and its addresses do not drown it', async () => {
  const sentence = (n) => `It is near <a href="/wiki/Place_${n}">place ${n}</a>, as is well known. `;
  const section = (n) => `<h2 id="s${n}">Part ${n}</h2><p>${many(40, (m) => sentence(n * 40 + m))}`;
  const result = await fetched(`<nav>${many(10, (n) => `<a href="#s${n}">Go</a>`)}</nav>
    <main><table><tr><th>Founded<td>1204</table>${many(10, section)}
    <h2>See also</h2><ul><li><a href="/wiki/Rivers">Rivers</a></ul></main>`);
  expect(result.match(/near place \d+/g)).toHaveLength(400);
  expect(result).toMatch(/Founded \| 1204.*place 0 \(SITE\/wiki\/Place_0\).*Rivers \(SITE\/wiki\/Rivers\)/s);
  expect(result.match(/SITE/g).length).toBeLessThan(200);
});

test('a long page is read from the top, and goes on where its first part ended', async () => {
  const site = await startSite((_, response) =>
    response.writeHead(200, { 'content-type': 'text/plain' }).end(many(6000, (n) => `<${n}é>`)),
  );
  const world = await openWorld({ settings: { 'web.privateHosts': site.host } });
  const first = await use(world, world.owner.dm, 'web_fetch', { url: site.url });
  const next = await use(world, world.owner.dm, 'read_output', JSON.parse(/read_output (\{.*\})/.exec(first)[1]));
  expect(first).toContain('<2000é>');
  expect(first.split('\n[…]')[0] + next).toContain(many(6000, (n) => `<${n}é>`));
});

test('a page that is only a menu gives the menu', async () => {
  expect(await fetched('<nav><a href="/one">One</a></nav>')).toContain('>One (SITE/one)<');
});
