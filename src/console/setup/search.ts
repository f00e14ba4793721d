import { searchStep } from '../../setup/steps.ts';
import { addressAt, type Item, type Part, removalOf, secretField } from './item.ts';

const texts = {
  key: { en: 'Brave Search API key', zh: 'Brave Search API 密钥' },
  address: { en: "SearXNG's address", zh: 'SearXNG 地址' },
};

const key = ['search'];

/** There is one search at a time, so saving either replaces the other. */
export const search: Part = ({ config }) => {
  const before = config.values.search;
  const brave = before?.type === 'brave' ? before : undefined;
  const baseUrl = before?.type === 'searxng' ? before.baseUrl : undefined;
  const items: Item[] = [
    {
      id: 'brave',
      title: 'Brave Search',
      fields: [secretField('apiKey', texts.key, brave !== undefined)],
      plan: ({ apiKey = brave?.apiKey ?? '' }, secrets) =>
        searchStep(secrets, { type: 'brave', apiKey, ...(brave?.baseUrl && { baseUrl: brave.baseUrl }) }),
    },
    {
      id: 'searxng',
      title: 'SearXNG',
      detail: baseUrl,
      fields: [{ key: 'baseUrl', label: texts.address, value: baseUrl, example: 'http://127.0.0.1:8080' }],
      plan: (values, secrets) => searchStep(secrets, { type: 'searxng', baseUrl: addressAt(values, 'baseUrl') }),
    },
  ];
  return items.map((item) =>
    item.id === before?.type ? { ...item, key, remove: removalOf(config, key) } : { ...item, key, isNew: true },
  );
};
