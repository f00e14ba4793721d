// Each setting with the value in force, what each layer holds, and a form to change one layer.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../../util/strings.ts';
import type { LayerName, SettingLine, SettingsView } from '../../shapes.ts';
import { useAct } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { goTo } from '../data/location.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { ChatPicker } from '../parts/chat-picker.tsx';
import { Icon } from '../parts/icon.tsx';
import { Choices, Select, TextArea, TextField } from '../parts/inputs.tsx';
import { Empty, Loaded, View } from '../parts/layout.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

interface RowProps {
  setting: SettingLine;
  /** Weakest first. */
  layers: readonly LayerName[];
  sessionId?: string;
}

function Editor({ setting: { key, expects, choices, values }, layers, sessionId }: RowProps): VNode {
  const [act, busy] = useAct();
  const [layer, setLayer] = useState(layers.at(-1) ?? 'global');
  const [draft, setDraft] = useState<string>();
  const value = draft ?? values[layer] ?? '';
  const target = { session: sessionId, layer, key };
  const forgetDraft = (): void => setDraft(undefined);

  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (await act('/settings/set', { ...target, value })) forgetDraft();
  }

  return (
    <form class="setting-editor" onSubmit={save}>
      {layers.length > 1 && (
        <Choices<LayerName>
          label={texts.settings.layer}
          options={layers.map((name) => [name, say(vocabulary.layers[name])])}
          value={layer}
          onChange={setLayer}
        />
      )}
      <div class="cluster">
        {choices ? (
          <Select required label={key} value={value} onValue={setDraft}>
            <option value="" disabled>
              {say(texts.settings.choose)}
            </option>
            {choices.filter(Boolean).map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </Select>
        ) : (
          <TextArea class="grows" label={key} placeholder={say(expects)} value={value} onValue={setDraft} />
        )}
        <button type="submit" class="primary" aria-busy={busy}>
          {say(texts.save)}
        </button>
        {values[layer] !== undefined && (
          <ActionButton label={texts.settings.reset} path="/settings/reset" body={target} onDone={forgetDraft} />
        )}
      </div>
    </form>
  );
}

function SettingRow(props: RowProps): VNode {
  const { key, help, shown, source, values } = props.setting;
  const [open, setOpen] = useState(false);
  const outweighed = props.layers.filter((layer) => layer !== source && values[layer] !== undefined);
  return (
    <details class="setting" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <span>
          <code>{key}</code>
          <span class="small muted">{say(help)}</span>
        </span>
        <span class="setting-values">
          <span>
            {say(shown)}{' '}
            <span class="layer" data-set={source !== 'default'}>
              {say(vocabulary.layers[source])}
            </span>
          </span>
          {outweighed.toReversed().map((layer) => (
            <span key={layer} class="small muted">
              <s>{oneLine(values[layer] ?? '')}</s> <span class="layer">{say(vocabulary.layers[layer])}</span>
            </span>
          ))}
        </span>
      </summary>
      {open && <Editor {...props} />}
    </details>
  );
}

function ScopePicker({ id = '', name }: { id?: string; name?: string }): VNode {
  const { scope, everyChat } = texts.settings;
  return (
    <ChatPicker
      kind="chat"
      label={scope}
      none={everyChat}
      value={id}
      valueName={name}
      onValue={(chosen) => goTo('settings', chosen)}
    />
  );
}

export function Settings({ id }: { id?: string }): VNode {
  const live = useLive<SettingsView>(id ? route`/settings?session=${id}` : '/settings');
  const [search, setSearch] = useState('');
  const tools = (
    <div class="cluster">
      <ScopePicker id={id} name={live.data?.name} />
      <TextField
        type="search"
        label={texts.settings.search}
        onValue={(words) => setSearch(words.trim().toLowerCase())}
      />
    </div>
  );
  return (
    <View title={texts.settings.title} about={id ? texts.settings.aboutLayers : texts.settings.about} tools={tools}>
      <Loaded live={live}>
        {({ items, layers }) => {
          const found = items.filter(({ key, help }) => `${key} ${say(help)}`.toLowerCase().includes(search));
          if (found.length === 0) return <Empty text={texts.noMatch} />;
          return (
            <div class="panel">
              {found.map((setting) => (
                <SettingRow key={setting.key} setting={setting} layers={layers} sessionId={id} />
              ))}
            </div>
          );
        }}
      </Loaded>
    </View>
  );
}
