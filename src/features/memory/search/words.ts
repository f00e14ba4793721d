// Turns text into search terms. Both databases index these terms, so they find the same things in every language.
import { stemmer } from 'stemmer';

/** Without letter case, full-width forms or Latin accents. */
export function folded(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\0|[\u0300-\u036f]/g, '')
    .normalize()
    .toLowerCase();
}

export const stopWords = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could d did didn do
  does doesn doing don during each for from had has have having he her here hers him his how i if in into is isn it its
  just ll m many me might more most much my no nor not of on or other our ours re s she should so some such t than that
  the their theirs them then there these they this those to too us ve very was wasn we were what when where which while
  who whom whose why will with would you your yours
  的 了 吗 呢 吧 啊 是 在 有 和 与 我 你 他 她 它 我们 你们 他们 我的 你的 这 那 这个 那个 什么 时候 怎么 怎么样 为什么
  哪 哪个 哪里 哪儿 谁 多少 几 都 也 就 还 要 过 把 被 个 一个 一下 是不是 有没有 关于`.split(/\s+/),
);

/** Each entry is a word and the forms of it that a stemmer misses. */
const irregular = new Map(
  `become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,child children,
  choose chose chosen choice,come came,draw drew drawn,drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,
  feel felt,find found,fly flew flown,forget forgot forgotten,get got gotten,give gave given,go went gone goes,
  grow grew grown,hear heard,hold held,keep kept,know knew known,lose lost,make made,man men,meet met,pay paid,
  person people,ride rode ridden,run ran,say said,see saw seen,sell sold,send sent,sing sang sung,sleep slept,
  speak spoke spoken,spend spent,swim swam,take took taken,teach taught,tell told,think thought,wear wore worn,win won,
  woman women,write wrote written`
    .split(/,\s*/)
    .map((entry) => entry.split(' '))
    .flatMap(([word = '', ...forms]) => forms.map((form) => [form, word] as const)),
);

/** The last step joins verbs to their nouns, such as "decide" and "decision". */
const stem = (word: string): string => stemmer(irregular.get(word) ?? word).replace(/(?<=^[a-z]{3,}[aiuon])d$/, 's');

export const unspaced =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}';
const startsUnspaced = new RegExp(`^[${unspaced}]`, 'u');
const anyRun = new RegExp(
  `[${unspaced}]+|(?:(?![${unspaced}])[\\p{L}\\p{N}]\\p{M}*){1,64}(?:\\+\\+|#)?|\\p{Extended_Pictographic}`,
  'gu',
);

const runsOf = (text: string): string[] => folded(text).match(anyRun) ?? [];
const pairsOf = (signs: readonly string[]): string[] => signs.slice(1).map((sign, index) => signs[index] + sign);

/** A script without spaces gives each sign and each pair, so a word is found however its sentence would be divided. */
export function termsOf(text: string): string[] {
  return runsOf(text).flatMap((run) => (startsUnspaced.test(run) ? [...run, ...pairsOf([...run])] : stem(run)));
}

let segmenter: Intl.Segmenter | undefined;

function wordsIn(run: string): string[] {
  if (!startsUnspaced.test(run)) return [run];
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' });
  return [...segmenter.segment(run)].map(({ segment }) => segment);
}

const mostTerms = 24;

/** Stop words are dropped, unless they are all that there is. No sign in a query is an operator. */
export function queryTerms(query: string): string[] {
  const words = runsOf(query).flatMap(wordsIn);
  const telling = words.filter((word) => !stopWords.has(word));
  const terms = (telling.length > 0 ? telling : words).flatMap((word) => {
    if (!startsUnspaced.test(word)) return stem(word);
    return [...word].length > 1 ? pairsOf([...word]) : word;
  });
  return [...new Set(terms)].slice(0, mostTerms);
}
