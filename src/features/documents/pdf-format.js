// Reads a PDF with PDFium: each page's text, what was filled in or noted on it, and a picture of it if it is a scan.
import { init } from '@embedpdf/pdfium';
import { Unreadable } from './document-limits.js';
import { asTyped } from './typed-text.js';
import { wasmOf } from './wasm.js';

/** @import { Content, Job, Picture } from './document-limits.js' */

const pdf = await init({ wasmBinary: wasmOf('@embedpdf/pdfium/pdfium.wasm').buffer });
const { malloc, free } = pdf.pdfium.wasmExports;
pdf.PDFiumExt_Init();

// These numbers come from PDFium's headers.
const passwordErrors = [4, 5];
const pictureObjects = [3, 5];
const annotations = { note: 1, freeText: 3, highlight: 9, widget: 20 };
const checkFields = [2, 3];
const withAnnotationsAsRgba = 0x01 | 0x10;

/** Scanner apps stamp a line of text on a page that is otherwise a picture. */
const stampCharacters = 60;
const scanSide = 1600;

/** @param {number} length */
const upTo = (length) => Array.from({ length: Math.max(length, 0) }, (_, index) => index);

/** Calls a function that first tells the size of a string, and then writes it. @param {(to: number, size: number) => number} get */
function stringFrom(get) {
  const size = get(0, 0);
  if (size <= 2) return '';
  const pointer = malloc(size);
  get(pointer, size);
  const text = pdf.pdfium.UTF16ToString(pointer);
  free(pointer);
  return text;
}

/** Gives nothing where the fonts do not say which letters they draw, as the text would be garbage. @param {number} page */
function textOf(page) {
  const letters = pdf.FPDFText_LoadPage(page);
  const count = pdf.FPDFText_CountChars(letters);
  const unmapped = upTo(count).filter((index) => pdf.FPDFText_HasUnicodeMapError(letters, index) === 1).length;
  const text = stringFrom((to) => (to ? pdf.FPDFText_GetText(letters, 0, count, to) : 4 * count + 2));
  pdf.FPDFText_ClosePage(letters);
  return unmapped > count / 3 ? '' : asTyped(text);
}

/** @param {number} form @param {number} annotation */
function describe(form, annotation) {
  const kind = pdf.FPDFAnnot_GetSubtype(annotation);
  if (!Object.values(annotations).includes(kind)) return '';
  /** @param {string} key */
  const property = (key) => stringFrom((to, size) => pdf.FPDFAnnot_GetStringValue(annotation, key, to, size));
  if (kind !== annotations.widget) {
    const note = property('Contents');
    return note && `[Note] ${note}`;
  }
  /** @param {typeof pdf.FPDFAnnot_GetFormFieldName} get */
  const field = (get) => stringFrom((to, size) => get(form, annotation, to, size));
  const name = field(pdf.FPDFAnnot_GetFormFieldAlternateName) || field(pdf.FPDFAnnot_GetFormFieldName);
  const isBox = checkFields.includes(pdf.FPDFAnnot_GetFormFieldType(form, annotation));
  // PDFium goes by how a box is drawn, which some programs leave unset.
  const stored = isBox ? property('V') : '';
  const drawn = field(pdf.FPDFAnnot_GetFormFieldValue);
  const value = stored && drawn === 'Off' ? stored : drawn;
  return `[Field] ${name}: ${isBox && (!value || value === 'Off') ? '(not ticked)' : value || '(empty)'}`;
}

/** The buttons of one choice repeat its field, so each line is given once. @param {number} form @param {number} page */
function annotationsOf(form, page) {
  const lines = upTo(pdf.FPDFPage_GetAnnotCount(page)).map((index) => {
    const annotation = pdf.FPDFPage_GetAnnot(page, index);
    const line = describe(form, annotation);
    pdf.FPDFPage_CloseAnnot(annotation);
    return asTyped(line);
  });
  return [...new Set(lines)];
}

/** @param {number} page @param {string} text */
function isScan(page, text) {
  if (text.length > stampCharacters) return false;
  const objects = upTo(pdf.FPDFPage_CountObjects(page)).map((index) => pdf.FPDFPage_GetObject(page, index));
  return objects.some((object) => !text || pictureObjects.includes(pdf.FPDFPageObj_GetType(object)));
}

/** @param {number} page */
async function render(page) {
  const { pictureOfPixels } = await import('./picture-format.js');
  const sides = [pdf.FPDF_GetPageWidthF(page), pdf.FPDF_GetPageHeightF(page)];
  const [width = 1, height = 1] = sides.map((side) => Math.ceil((side * scanSide) / Math.max(...sides)));
  const bitmap = pdf.FPDFBitmap_Create(width, height, 1);
  pdf.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
  pdf.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, withAnnotationsAsRgba);
  const start = pdf.FPDFBitmap_GetBuffer(bitmap);
  const picture = pictureOfPixels(heap().subarray(start, start + width * height * 4), width, height);
  pdf.FPDFBitmap_Destroy(bitmap);
  return picture;
}

/** The memory moves when it grows, so it is looked up each time. @returns {Uint8Array} */
const heap = () => Object(pdf.pdfium).HEAPU8;

/** @param {Buffer} content */
function open(content) {
  const pointer = malloc(content.length);
  heap().set(content, pointer);
  const document = pdf.FPDF_LoadMemDocument(pointer, content.length, '');
  if (!document) throw new Unreadable(passwordErrors.includes(pdf.FPDF_GetLastError()) ? 'encrypted' : 'damaged');
  return document;
}

/** @param {Buffer} content @param {Job} job @returns {Promise<Content>} */
export async function readPdf(content, { page: first = 1, limits }) {
  const document = open(content);
  const form = pdf.PDFiumExt_InitFormFillEnvironment(document, pdf.PDFiumExt_OpenFormFillInfo());
  const pages = pdf.FPDF_GetPageCount(document);
  if (first > pages) throw new Unreadable('noPage');
  /** @type {Picture[]} */
  const pictures = [];
  let text = '';
  let hasMore;
  for (let number = first; number <= pages; number++) {
    const page = pdf.FPDF_LoadPage(document, number - 1);
    const words = page ? textOf(page) : `[Page ${number} is damaged.]`;
    const lines = [words, ...annotationsOf(form, page)];
    if (isScan(page, words)) {
      const isShown = pictures.length < limits.pictures;
      if (isShown) pictures.push(await render(page));
      else hasMore = true;
      lines.unshift(
        `[Page ${number} is a picture${isShown ? ', which is attached' : `. To see it, read again with page ${number}`}.]`,
      );
    }
    pdf.FPDF_ClosePage(page);
    const whole = lines.filter(Boolean).join('\n');
    if (text && text.length + whole.length > limits.characters - 100)
      return {
        text: `${text}[Pages ${number} to ${pages} were not read. Read again with page ${number}.]`,
        pictures,
        hasMore: true,
      };
    text += `${whole}\n\n`;
  }
  return { text: text.trim(), pictures, hasMore };
}
