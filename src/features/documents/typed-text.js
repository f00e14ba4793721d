// A PDF names the shapes that it draws, which are often not the characters that a person would type or search for.

/** Kangxi radicals, compatibility ideographs, ligatures and Arabic presentation forms. */
const shapes = /[\u2f00-\u2fdf\uf900-\ufdff\ufe70-\ufefc]/g;

/** Fonts draw these radicals and characters with one shape, and Unicode's normal forms do not relate them. */
const radicals = '⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻫⻬⻭⻮⻯⻰⻲⻳';
const characters = '母民虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄斉齐歯齿竜龙亀龟';

/** @param {string} text */
export function asTyped(text) {
  return (
    text
      .replace(shapes, (shape) => shape.normalize('NFKC'))
      .replace(/[\u2e80-\u2ef3]/g, (radical) => characters[radicals.indexOf(radical)] ?? radical)
      // PDFium marks a hyphen at the end of a line with U+FFFE.
      .replace(/\ufffe(?=\p{Ll})|\u00ad/gu, '')
      .replaceAll('\ufffe', '-')
      .replace(/ *\r\n?/g, '\n')
      .normalize()
      .trim()
  );
}
