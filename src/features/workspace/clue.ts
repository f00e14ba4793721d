// Running a pattern on each line is slow, and running it on a whole file would let it span lines.
// So a search scans each file for a clue, and gives the pattern only the lines that hold one.
import { type AST, RegExpParser } from '@eslint-community/regexpp';

/** Every match holds one of these sources. Each has a fixed length, so none can backtrack. */
interface Clues {
  sources: string[];
  /** How much the weakest of them narrows a search. */
  strength: number;
}

const none: Clues = { sources: [''], strength: 0 };
const longestRepeat = 20;

function ofCharacter(element: AST.Element): Clues | undefined {
  if (element.type === 'Character')
    return { sources: [`\\u${element.value.toString(16).padStart(4, '0')}`], strength: 4 };
  if (element.type !== 'CharacterClass' && element.type !== 'CharacterSet') return undefined;
  return { sources: [element.raw], strength: element.raw === '.' || ('negate' in element && element.negate) ? 0 : 1 };
}

const joined = (a: Clues, b: Clues): Clues => ({
  sources: [`${a.sources[0]}${b.sources[0]}`],
  strength: a.strength + b.strength,
});

function ofGroup(element: AST.Element): Clues {
  if (element.type === 'Quantifier') return element.min > 0 ? ofGroup(element.element) : none;
  const isPlain = element.type === 'CapturingGroup' || (element.type === 'Group' && !element.modifiers);
  return isPlain ? ofChoice(element.alternatives) : none;
}

/** The strongest among its runs of single characters and its groups. */
function ofSequence({ elements }: AST.Alternative): Clues {
  const candidates: Clues[] = [];
  let run = none;
  for (const element of elements) {
    const { min, max, element: repeated } = element.type === 'Quantifier' ? element : { min: 1, max: 1, element };
    const character = ofCharacter(repeated);
    const times = character ? Array<Clues>(Math.min(min, longestRepeat)).fill(character) : [];
    run = times.reduce(joined, run);
    candidates.push(run, ofGroup(element));
    // What follows `b+` is sure to come after a `b`, but not after what came before that.
    if (!character || times.length < max) run = times.reduce(joined, none);
  }
  return candidates.reduce((best, each) => (each.strength > best.strength ? each : best), none);
}

function ofChoice(alternatives: readonly AST.Alternative[]): Clues {
  const all = alternatives.map(ofSequence);
  return { sources: all.flatMap(({ sources }) => sources), strength: Math.min(...all.map(({ strength }) => strength)) };
}

/** Matches within every text that `pattern` matches. For `\bconst \w+ = require` it is `/\w = require/g`. */
export function clueTo({ source, flags }: RegExp): RegExp {
  return new RegExp(ofChoice(new RegExpParser().parsePattern(source).alternatives).sources.join('|'), `${flags}g`);
}
