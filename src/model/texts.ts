import type { Text } from '../util/text.ts';

/** Why a model gave no answer. None quotes the server, whose words may hold keys, addresses or account names. */
export const troubleTexts = {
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

export const modelTexts = {
  malformed: (model: string, providers: string[]): Text => ({
    en: `"${model}" is not a model name. Write it as provider/model, where the provider is one of: ${providers.join(', ')}.`,
    zh: `“${model}”不是有效的模型名。请写成“服务商/模型”，可用的服务商有：${providers.join('、')}。`,
  }),
  unknownProvider: (id: string, providers: string[], guess?: string): Text => ({
    en: `There is no provider "${id}".${guess ? ` Did you mean "${guess}"?` : ''} The providers are: ${providers.join(', ')}.`,
    zh: `没有名为“${id}”的服务商。${guess ? `是想写“${guess}”吗？` : ''}可用的服务商有：${providers.join('、')}。`,
  }),
  cannotTranscribe: (model: string): Text => ({
    en: `${model} cannot transcribe audio. The owner should set transcription.model to a speech model.`,
    zh: `${model} 不能转写语音。请主人把 transcription.model 设为语音模型。`,
  }),
  audioGone: {
    en: 'The recording is no longer here. Please send it again.',
    zh: '这段录音已经不在了，请再发一次。',
  } satisfies Text,
};
