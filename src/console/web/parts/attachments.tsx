// The files that wait to go with the next message.
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import { uploadLimit } from '../../limits.ts';
import { toast } from '../data/actions.ts';
import type { Cell } from '../data/cell.ts';
import { IconButton } from './icon.tsx';

const texts = {
  attach: { en: 'Attach files', zh: '添加附件' },
  remove: (name: string): Text => ({ en: `Remove ${name}`, zh: `移除 ${name}` }),
  unreadable: (name: string): Text => ({
    en: `"${name}" cannot be read. It may be a folder, or have been moved.`,
    zh: `无法读取“${name}”。它可能是文件夹，或已被移动。`,
  }),
  tooMuch: {
    en: `A message takes at most ${uploadLimit.files} files, of ${uploadLimit.megabytes} MB together.`,
    zh: `一条消息最多带 ${uploadLimit.files} 个文件，合计不超过 ${uploadLimit.megabytes} MB。`,
  },
};

export interface Upload {
  name: string;
  mediaType?: string;
  bytes: number;
  /** In Base64. */
  data: string;
}

type Props = { files: Cell<readonly Upload[]> };

function readBase64(file: File): Promise<string | undefined> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.error ? undefined : (String(reader.result).split(',')[1] ?? ''));
    reader.readAsDataURL(file);
  });
}

export async function attach(files: Props['files'], chosen: readonly File[]): Promise<void> {
  for (const file of chosen) {
    const { name, type, size: bytes } = file;
    const total = files.value.reduce((sum, each) => sum + each.bytes, bytes);
    if (files.value.length >= uploadLimit.files || total > uploadLimit.megabytes * 2 ** 20)
      return toast.set({ text: texts.tooMuch, failed: true });
    const data = await readBase64(file);
    if (data === undefined) return toast.set({ text: texts.unreadable(name), failed: true });
    files.set([...files.value, { name, mediaType: type || undefined, bytes, data }]);
  }
}

export function AttachButton({ files }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  function take({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    void attach(files, [...(currentTarget.files ?? [])]);
    // Otherwise the same file could not be chosen twice in a row.
    currentTarget.value = '';
  }
  return (
    <>
      <input ref={input} type="file" multiple hidden onChange={take} />
      <IconButton icon="attach" label={texts.attach} onClick={() => input.current?.click()} />
    </>
  );
}

export function Attached({ files }: Props): VNode | undefined {
  if (files.value.length === 0) return undefined;
  return (
    <ul class="attached cluster small">
      {files.value.map((file, index) => (
        <li key={index} class="row">
          <bdi class="clipped">{file.name}</bdi>
          <IconButton
            icon="close"
            label={texts.remove(file.name)}
            onClick={() => files.set(files.value.filter((other) => other !== file))}
          />
        </li>
      ))}
    </ul>
  );
}
