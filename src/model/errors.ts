// The ways in which a model can fail, each with the message that a chat is shown.
import { UserError } from '../util/errors.ts';
import type { Text } from '../util/text.ts';

type ModelFailure = 'overflow' | 'no-vision' | 'auth' | 'unknown-model' | 'unavailable' | 'rejected';

/** Its text is meant for a chat: it gives the cause and what to do, and holds no key or address. */
export class ModelError extends UserError {
  readonly failure: ModelFailure;

  constructor(failure: ModelFailure, text: Text, options?: ErrorOptions) {
    super(text, options);
    this.failure = failure;
  }
}

/** The provider's content filter refused the request, or the answer to it. */
export class ContentFiltered extends ModelError {
  readonly model: string;

  constructor(model: string, text: Text, options?: ErrorOptions) {
    super('rejected', text, options);
    this.model = model;
  }
}

/** Why a model gave no answer. None quotes the server, whose words may hold keys, addresses or account names. */
const troubleTexts = {
  overflow: (model: string): Text => ({
    en: `This conversation is too long for ${model}. Send less at once, start afresh with /clear, or choose a larger model with /model.`,
    zh: `这段对话超出了 ${model} 的长度上限。请少发一些内容、用 /clear 重新开始，或用 /model 换一个上下文更长的模型。`,
  }),
  image: (model: string): Text => ({
    en: `${model} cannot see that image. Describe it in words, choose another model with /model, or have the owner set vision.model.`,
    zh: `${model} 看不了这张图片。请用文字描述、用 /model 换一个模型，或请主人设置 vision.model。`,
  }),
  key: (model: string): Text => ({
    en: `The provider of ${model} refused the API key. The owner should check its apiKey in the config, and that the key may use this model.`,
    zh: `${model} 的服务商拒绝了 API 密钥。请主人检查配置中的 apiKey，并确认该密钥有权使用这个模型。`,
  }),
  credit: (model: string): Text => ({
    en: `The account behind ${model} is out of credit. The owner should top it up, or choose another model with /model.`,
    zh: `${model} 所用的账户余额不足。请主人充值，或用 /model 换一个模型。`,
  }),
  unknownModel: (model: string): Text => ({
    en: `The provider does not know the model ${model}. Check its spelling, or choose another with /model.`,
    zh: `服务商没有 ${model} 这个模型。请检查拼写，或用 /model 换一个。`,
  }),
  notLoaded: (model: string): Text => ({
    en: `The server of ${model} has not loaded the model. The owner should load it there, and check that it fits in memory.`,
    zh: `${model} 的服务端没有加载这个模型。请主人在服务端加载它，并确认内存足够。`,
  }),
  region: (model: string): Text => ({
    en: `The provider of ${model} does not serve the region that Errand connects from. The owner should check where Errand and its proxy run, or choose another model with /model.`,
    zh: `${model} 的服务商不向 Errand 所在的地区提供服务。请主人检查 Errand 及其代理所在的地区，或用 /model 换一个模型。`,
  }),
  dataPolicy: (model: string): Text => ({
    en: `The account's data policy rules out every host of ${model}. The owner should change the privacy settings at the provider, or choose another model with /model.`,
    zh: `账户的数据政策排除了 ${model} 的所有提供方。请主人在服务商处修改隐私设置，或用 /model 换一个模型。`,
  }),
  badCall: (model: string): Text => ({
    en: `${model} keeps writing tool calls that its server cannot read. Ask again, or choose another model with /model.`,
    zh: `${model} 写出的工具调用一直无法被服务端解析。请再问一次，或用 /model 换一个模型。`,
  }),
  address: (model: string): Text => ({
    en: `There is no model API at the address set for ${model}. The owner should check its baseUrl in the config: it starts with http or https, and usually ends in /v1.`,
    zh: `为 ${model} 配置的地址上没有模型接口。请主人检查配置中的 baseUrl：它以 http 或 https 开头，通常以 /v1 结尾。`,
  }),
  noTools: (model: string): Text => ({
    en: `${model} cannot call tools, which Errand needs. Choose another model with /model, or turn on tool calling in its server.`,
    zh: `${model} 不能调用工具，而 Errand 需要这项能力。请用 /model 换一个模型，或在它的服务端开启工具调用。`,
  }),
  filtered: (model: string): Text => ({
    en: `The content filter of ${model} blocked this. I have left it out of the conversation, so you can go on or put it another way.`,
    zh: `${model} 的内容审核拦截了这次请求。相关内容已从对话中略去，可以继续聊，或换个说法。`,
  }),
  endless: (model: string): Text => ({
    en: `The answer of ${model} had no end, so I cut it off. Ask again, or choose another model with /model.`,
    zh: `${model} 的回答一直没有结束，已被中断。请再问一次，或用 /model 换一个模型。`,
  }),
  rejected: (model: string): Text => ({
    en: `${model} rejected the request, and Errand's log has the reason. Try /undo, or choose another model with /model.`,
    zh: `${model} 拒绝了这次请求，原因记录在 Errand 的日志里。可以试试 /undo，或用 /model 换一个模型。`,
  }),
  rateLimit: (model: string): Text => ({
    en: `${model} has reached its provider's rate limit. Try again later, or have the owner set fallbackModels.`,
    zh: `${model} 达到了服务商的频率上限。请稍后再试，或请主人设置 fallbackModels。`,
  }),
  unreachable: (model: string): Text => ({
    en: `I cannot reach ${model}. The owner should check that its server is running, and its baseUrl in the config.`,
    zh: `连接不上 ${model}。请主人确认它的服务正在运行，并检查配置中的 baseUrl。`,
  }),
  silent: (model: string): Text => ({
    en: `${model} stopped responding. Try again later, or choose another model with /model.`,
    zh: `${model} 长时间没有响应。请稍后再试，或用 /model 换一个模型。`,
  }),
  broken: (model: string): Text => ({
    en: `The server of ${model} is failing or overloaded. Try again later, or choose another model with /model.`,
    zh: `${model} 的服务出错或过载了。请稍后再试，或用 /model 换一个模型。`,
  }),
};

export type Trouble = keyof typeof troubleTexts;

/** The kind of failure that callers see for each trouble. */
export const failures: Record<Trouble, ModelFailure> = {
  overflow: 'overflow',
  image: 'no-vision',
  key: 'auth',
  credit: 'auth',
  unknownModel: 'unknown-model',
  notLoaded: 'unknown-model',
  region: 'auth',
  dataPolicy: 'auth',
  badCall: 'rejected',
  address: 'rejected',
  noTools: 'rejected',
  filtered: 'rejected',
  endless: 'rejected',
  rejected: 'rejected',
  rateLimit: 'unavailable',
  unreachable: 'unavailable',
  silent: 'unavailable',
  broken: 'unavailable',
};

/** `detail` is the server's own words, which go to the log and never to a chat. */
export function errorFor(trouble: Trouble, model: string, detail: string): ModelError {
  const text = troubleTexts[trouble](model);
  return trouble === 'filtered'
    ? new ContentFiltered(model, text, { cause: detail })
    : new ModelError(failures[trouble], text, { cause: detail });
}
