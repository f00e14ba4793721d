import type { ComponentChildren, VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import type { Page } from '../../shapes.ts';
import { say } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { Empty, Loaded, ShowMore } from './layout.tsx';

export interface Column<Row> {
  /** The column of buttons has none. */
  title?: Text;
  /** A `wide` column takes the spare room, and the others do not wrap. */
  look?: 'wide' | 'number';
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  columns: readonly Column<Row>[];
  /** What is said in the place of a table without rows. */
  empty: Text;
}

/** On a phone each row becomes a card, whose cells carry their column's title. A row keeps its element by its `id`. */
export function Table<Row extends object>({ columns, rows, empty }: TableProps<Row> & { rows: readonly Row[] }): VNode {
  if (rows.length === 0) return <Empty text={empty} />;
  return (
    <div class="panel table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look }) =>
              title ? (
                <th key={title.en} class={look}>
                  {say(title)}
                </th>
              ) : (
                <td key="" />
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={'id' in row ? row.id : index}>
              {columns.map(({ title, look, cell }) => (
                <td key={title?.en} class={look} data-title={title && say(title)}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A table of what the API lists at `path`. */
export function LiveTable<Row extends object>({ path, ...table }: TableProps<Row> & { path: string }): VNode {
  const live = useLivePages<Page<Row>>(path, /[?&]search=[^&]/.test(path) ? 'costly' : 'all');
  return (
    <>
      <Loaded live={live}>{({ items }) => <Table rows={items} {...table} />}</Loaded>
      <ShowMore live={live} />
    </>
  );
}
