// Makes any picture one that every provider takes: upright, of a size that a model can use, and PNG, JPEG or WebP.
import {
  AlphaAction,
  ImageMagick,
  initializeImageMagick,
  MagickColors,
  MagickFormat,
  MagickGeometry,
  MagickImage,
  MagickReadSettings,
} from '@imagemagick/magick-wasm';
import { Unreadable } from './document-limits.js';
import { wasmOf } from './wasm.js';

/** @import { IMagickImage } from '@imagemagick/magick-wasm' */
/** @import { Content, Job, Picture } from './document-limits.js' */

await initializeImageMagick(wasmOf('@imagemagick/magick-wasm/magick.wasm'));

/** Providers shrink or refuse a picture with a longer side. */
const longestSide = 2000;
const mostBytes = 2 ** 20;
/** A scrolling screenshot is cut into pieces of this shape, since shrunk whole it could not be read. */
const tallest = 2.5;

/** @param {IMagickImage} image @returns {Picture} */
function encode(image) {
  if (Math.max(image.width, image.height) > longestSide) image.resize(longestSide, longestSide);
  image.backgroundColor = MagickColors.White;
  image.alpha(AlphaAction.Remove);
  // This also removes where the photo was taken.
  image.strip();
  for (let quality = 85; ; quality -= 20) {
    image.quality = quality;
    const content = image.write(MagickFormat.Jpeg, (data) => new Uint8Array(data));
    if (content.length <= mostBytes || quality < 30) return { mediaType: 'image/jpeg', content };
  }
}

/** @param {IMagickImage} image @param {number} most */
function piecesOf(image, most) {
  const { width, height } = image;
  const count = height > longestSide ? Math.min(Math.ceil(height / Math.max(width * tallest, longestSide)), most) : 1;
  if (count === 1) return [encode(image)];
  const step = Math.ceil(height / count);
  return Array.from({ length: count }, (_, nth) =>
    image.cloneArea(new MagickGeometry(0, nth * step, width, step), encode),
  );
}

/** @param {Uint8Array} content @param {string} format @param {number} most */
export function fitPictures(content, format, most) {
  // The format is named, so that ImageMagick does not pick one of its other readers by itself.
  const name = { jpg: 'jpeg', apng: 'png', tif: 'tiff' }[format] ?? format;
  const frameCount = name === 'tiff' ? most + 1 : 1;
  const settings = new MagickReadSettings({ format: /** @type {MagickFormat} */ (name.toUpperCase()), frameCount });
  // This lets a large photo be shrunk as it is decoded.
  if (name === 'jpeg' && content.length > mostBytes) settings.setDefine('jpeg:size', `${longestSide}x${longestSide}`);
  /** @param {IMagickImage} image */
  const fit = (image) => {
    const fits = Math.max(image.width, image.height) <= longestSide && content.length <= mostBytes;
    const isUpright = image.orientation <= 1;
    if (fits && isUpright && /^(?:png|jpe?g|webp)$/.test(format)) return [{ mediaType: `image/${name}`, content }];
    image.autoOrient();
    image.resetPage();
    return piecesOf(image, most);
  };
  if (name === 'tiff') return ImageMagick.readCollection(content, settings, (pages) => [...pages].flatMap(fit));
  const image = MagickImage.create();
  let isCutOff = false;
  // ImageMagick fills in the missing part of a JPEG with grey, and only warns.
  image.onWarning = ({ error }) => {
    isCutOff ||= /Premature end of JPEG file/.test(error.message);
  };
  image.read(content, settings);
  if (isCutOff) throw new Unreadable('damaged');
  return fit(image);
}

/** @param {Uint8Array} rgba @param {number} width @param {number} height */
export function pictureOfPixels(rgba, width, height) {
  return ImageMagick.read(rgba, new MagickReadSettings({ format: MagickFormat.Rgba, width, height, depth: 8 }), encode);
}

/** @param {Buffer} content @param {string} format @param {Job} job @returns {Content} */
export function readPicture(content, format, { limits }) {
  const all = fitPictures(content, format, limits.pictures);
  const pictures = all.slice(0, limits.pictures);
  return { text: all.length > pictures.length ? `[Only its first ${pictures.length} pages are shown.]` : '', pictures };
}
