// Whatever Errand itself says to people is written in every language, and one is picked when it is sent.

export const languages = ['en', 'zh'] as const;
export type Language = (typeof languages)[number];

/** The nearest of Errand's languages to a tag such as `zh-Hans`. */
export const languageOfTag = (tag: string): Language => (/^zh\b/i.test(tag) ? 'zh' : 'en');

/** One of Errand's own texts, in every language. */
export type Text = Readonly<Record<Language, string>>;

/** Builds a text from other texts. */
export function compose(build: (language: Language) => string): Text {
  return { en: build('en'), zh: build('zh') };
}

export function inLanguage(text: Text | string, language: Language): string {
  return typeof text === 'string' ? text : text[language];
}

/** Joins the parts that are there into one text, a line each. */
export function lines(...parts: (Text | string | false | undefined)[]): Text {
  const present = parts.filter((part) => part !== false && part !== undefined);
  return compose((language) => present.map((part) => inLanguage(part, language)).join('\n'));
}

export function inBoth(text: Text | string): Text {
  return compose((language) => inLanguage(text, language));
}
