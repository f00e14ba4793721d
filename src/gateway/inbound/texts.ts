import type { Text } from '../../util/text.ts';

export const accessTexts = {
  help: {
    en: "known: trusted people's DMs and the owner's groups; open: all but the banned",
    zh: 'known：受信任者的私聊和主人的群；open：除被封禁者外所有人',
  },
  unknownPerson: (id: string): Text => ({
    en: `I only talk to people my owner knows. Your id is ${id}, so ask my owner to send me: /level ${id} 1`,
    zh: `我只和主人认识的人聊天。你的 ID 是 ${id}，主人可以这样添加你：/level ${id} 1`,
  }),
  ownerless: (id: string): Text => ({
    en: `I have no owner here yet. If you run me, send /claim with the code from my log. Your id is ${id}.`,
    zh: `我在这里还没有主人。如果是你在运行我，请发送 /claim 加上日志中的认领码。你的 ID 是 ${id}。`,
  }),
  unknownGroup: (id: string, place: string): Text => ({
    en: `My owner has not allowed me in this group (${place}), and can do so by sending /allow here. Your id is ${id}.`,
    zh: `主人还没有允许我在这个群（${place}）工作，在这里发送 /allow 即可允许。你的 ID 是 ${id}。`,
  }),
  disallowed: {
    en: 'I am turned off in this group. Send /allow to turn me on.',
    zh: '我在这个群已被停用，发送 /allow 可重新启用。',
  },
  allow: { en: 'Let me work in this group', zh: '允许我在这个群工作' },
  disallow: { en: 'Turn me off in this group', zh: '在这个群停用我' },
  allowed: (place: string): Text => ({ en: `I now work in ${place}.`, zh: `我现在会在 ${place} 工作。` }),
  nowDisallowed: (place: string): Text => ({
    en: `I am turned off in ${place} until /allow. Timers stay quiet; /stop all ends the background work.`,
    zh: `我已在 ${place} 停用，直到 /allow 为止。定时任务不再触发；后台工作可用 /stop all 结束。`,
  }),
  whichGroup: (command: string): Text => ({
    en: `Send /${command} in the group, or name it as in /${command} telegram:-100123. People are let in with /level.`,
    zh: `请在群里发送 /${command}，或指明群，如 /${command} telegram:-100123。添加个人请用 /level。`,
  }),
  joined: (title: string): Text => ({ en: `I was added to ${title}.`, zh: `我被加入了 ${title}。` }),
  claimInDm: {
    en: 'Send /claim in a DM with me. A code that was posted in a group is replaced: see the log.',
    zh: '请私聊我发送 /claim。发到群里的认领码会被更换，新码见日志。',
  },
  claimed: {
    en: 'You are my owner. Ask me anything here, or add me to a group and mention me. /help lists the commands.',
    zh: '你是我的主人了。可以在这里直接问我，也可以把我拉进群再 @ 我。发送 /help 查看可用命令。',
  },
  claimNotSaved: (id: string): Text => ({
    en: `The code is right, but I cannot write my config file. Add ${id} to "owners" there, and restart me.`,
    zh: `认领码正确，但我无法写入配置文件。请把 ${id} 加到其中的 "owners" 并重启我。`,
  }),
  codeMissing: {
    en: 'Send /claim CODE, with the code that I printed in my log when I started.',
    zh: '请发送 /claim 认领码。认领码在我启动时打印的日志里。',
  },
  nothingToClaim: { en: 'I already have an owner here.', zh: '我在这里已经有主人了。' },
  wrongCode: (left: number): Text => ({
    en: `That is not the code in my log. Tries left: ${left}.`,
    zh: `这不是日志中的认领码。还可以尝试 ${left} 次。`,
  }),
};

export const triggerTexts = {
  mode: {
    en: 'mention: answer when addressed; all: answer everything; ambient: also join in now and then',
    zh: 'mention：被叫到才回答；all：回答所有消息；ambient：还会偶尔插话',
  },
  names: { en: 'Words that address the bot as a mention does', zh: '与 @ 效果相同的称呼' },
  every: {
    en: 'In ambient mode, messages between two chances to join in',
    zh: 'ambient 模式下，每隔多少条消息插话一次',
  },
  cooldown: {
    en: 'In ambient mode, the least seconds between two of those',
    zh: 'ambient 模式下，两次插话至少间隔多少秒',
  },
} satisfies Record<string, Text>;

export const deadLetterTexts = {
  pressNotTaken: {
    en: 'Something went wrong inside Errand, so that press did not count. The owner can see why under Health.',
    zh: 'Errand 内部出错，这次点击没有生效。主人可以在“运行状况”里查看原因。',
  },
  joinNotTaken: {
    en: 'Something went wrong inside Errand when you added me to a group. The owner can see why under Health.',
    zh: '你把我加入群组时 Errand 内部出错了。主人可以在“运行状况”里查看原因。',
  },
  mailGivenUp: (handler: string): Text => ({
    en: `I gave up on some work for this chat (${handler}), because what handles it is gone or keeps failing. The owner can see why, and retry it, under Health.`,
    zh: `我放弃了本聊天的一项工作（${handler}），因为处理它的功能已不存在或一直出错。主人可以在“运行状况”里查看原因并重试。`,
  }),
  dismissed: { en: 'Dismissed.', zh: '已移除。' },
  postedAgain: { en: 'It is being tried again.', zh: '正在重试。' },
  cannotRetry: {
    en: 'Too little of it was kept to try it again. Its sender has to repeat it.',
    zh: '保留的内容不足以重试，需要发送者重新发送。',
  },
};

export const deadLetterPageTexts = {
  title: { en: 'Dead letters', zh: '死信' },
  none: { en: 'Everything that arrived was handled.', zh: '收到的内容都已处理。' },
  dismiss: { en: 'Dismiss', zh: '移除' },
  kinds: {
    message: { en: 'Message', zh: '消息' },
    press: { en: 'Button press', zh: '按钮点击' },
    join: { en: 'Added to a group', zh: '被加入群组' },
    move: { en: 'Group moved', zh: '群组迁移' },
    unknown: { en: 'Unknown event', zh: '未知事件' },
    mail: { en: 'Background work', zh: '后台工作' },
  },
} satisfies Record<string, Text | Record<string, Text>>;
