// Each setting with the value in force, what each layer holds, and a form to change one layer.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../../util/strings.ts';
import type { LayerName, Page, SessionDetail, SessionNode, SettingLine, SettingsView } from '../../shapes.ts';
import { useAct } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { goTo } from '../data/location.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Icon } from '../parts/icon.tsx';
import { Choices, Select, submitOnEnter, TextField } from '../parts/inputs.tsx';
import { Empty, Loaded, View } from '../parts/layout.tsx';
import { nameOf, showPlace } from '../parts/marks.tsx';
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
          <textarea
            class="grows"
            rows={1}
            aria-label={key}
            placeholder={say(expects)}
            value={value}
            onInput={({ currentTarget }) => setDraft(currentTarget.value)}
            onKeyDown={submitOnEnter}
          />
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

/** A subtask or an older chat, reached from its own page. */
function UnlistedOption({ id }: { id: string }): VNode {
  const { data } = useLive<SessionDetail>(route`/sessions/${id}`);
  return <option value={id}>{data ? nameOf(data) : id}</option>;
}

function ScopePicker({ id = '' }: { id?: string }): VNode {
  const chats = useLive<Page<SessionNode>>('/sessions').data?.items ?? [];
  return (
    <Select label={texts.settings.scope} value={id} onValue={(chosen) => goTo('settings', chosen)}>
      <option value="">{say(texts.settings.everyChat)}</option>
      {id && !chats.some((chat) => chat.id === id) && <UnlistedOption id={id} />}
      {chats.map((chat) => (
        <option key={chat.id} value={chat.id}>{`${nameOf(chat)} (${showPlace(chat.address)})`}</option>
      ))}
    </Select>
  );
}

export function Settings({ id }: { id?: string }): VNode {
  const live = useLive<SettingsView>(id ? route`/settings?session=${id}` : '/settings');
  const [search, setSearch] = useState('');
  const tools = (
    <div class="cluster">
      <ScopePicker id={id} />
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
