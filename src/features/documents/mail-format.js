// Reads an e-mail, saved as MIME (.eml) or by Outlook (.msg).
import { createRequire } from 'node:module';
import { Unreadable } from './document-limits.js';
import { decodeText } from './plain-text.js';

/**
 * @typedef {object} Mail
 * @property {Record<string, string | undefined>} headers
 * @property {string} [text]
 * @property {string} [html]
 * @property {{ name?: string | null, content: Uint8Array }[]} attachments
 */

/** @param {({ name?: string, address?: string } | undefined)[]} people */
const addresses = (people = []) =>
  people.map((person) => [person?.name, person?.address && `<${person.address}>`].filter(Boolean).join(' ')).join(', ');

/** @param {Buffer} content @returns {Promise<Mail>} */
async function parseMime(content) {
  const { default: PostalMime } = await import('postal-mime');
  const { from, to, cc, subject, headers, text, html, attachments } = await PostalMime.parse(content);
  const header = (/** @type {string} */ name) => headers.find(({ key }) => key === name)?.value;
  if (/multipart\/encrypted|enveloped-data/i.test(header('content-type') ?? '')) throw new Unreadable('encrypted');
  return {
    headers: { From: addresses([from]), To: addresses(to), Cc: addresses(cc), Date: header('date'), Subject: subject },
    text,
    html,
    attachments: attachments.map((file) => ({
      name: file.filename,
      content: new Uint8Array(/** @type {ArrayBuffer} */ (file.content)),
    })),
  };
}

/** @param {Buffer} content @returns {Promise<Mail>} */
async function parseOutlook(content) {
  /** @type {typeof import('@kenjiuno/msgreader')} */
  const { default: MsgReader } = createRequire(import.meta.url)('@kenjiuno/msgreader');
  const reader = new MsgReader(new Uint8Array(content).buffer);
  const mail = reader.getFileData();
  if (mail.error) throw new Unreadable('damaged');
  const recipients = (/** @type {string} */ kind) =>
    (mail.recipients ?? [])
      .filter(({ recipType = 'to' }) => recipType === kind)
      .map(({ name, smtpAddress, email }) => ({ name, address: smtpAddress ?? email }));
  return {
    headers: {
      From: addresses([{ name: mail.senderName, address: mail.senderSmtpAddress ?? mail.senderEmail }]),
      To: addresses(recipients('to')),
      Cc: addresses(recipients('cc')),
      Date: mail.clientSubmitTime ?? mail.messageDeliveryTime,
      Subject: mail.subject,
    },
    text: mail.body,
    html: mail.bodyHtml ?? (mail.html && (await decodeText(Buffer.from(mail.html)))),
    attachments: (mail.attachments ?? [])
      .map((each) => reader.getAttachment(each))
      .map(({ fileName, content }) => ({ name: fileName, content })),
  };
}

/** @param {Buffer} content @param {'eml' | 'msg'} format */
export async function readMail(content, format) {
  const { headers, text, html = '', attachments } = await (format === 'eml' ? parseMime : parseOutlook)(content);
  const selectors = [
    { selector: 'table', format: 'dataTable' },
    { selector: 'img', format: 'skip' },
  ];
  const body = text?.trim() || (await import('html-to-text')).convert(html, { wordwrap: false, selectors });
  const head = Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  const entries = attachments.map(({ name, content }, index) => {
    const isUnique = name && attachments.findIndex((other) => other.name === name) === index;
    return {
      name: isUnique ? name : `${index + 1}-${name ?? 'attachment'}`,
      bytes: content.length,
      read: async () => Buffer.from(content),
    };
  });
  return { text: `${head.join('\n')}\n\n${body}`.trim(), entries };
}
