import type { ComponentChildren, VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';
import { Empty } from './layout.tsx';

export interface Column<Row> {
  /** The column of buttons has none. */
  title?: Text;
  /** A `wide` column takes the spare room, and the others do not wrap. */
  look?: 'wide' | 'number';
  cell(row: Row): ComponentChildren;
}

/** On a phone each row becomes a card, whose cells carry their column's title. */
export function Table<Row>({
  columns,
  rows,
  keyOf,
  empty,
}: {
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf: (row: Row) => string | number;
  /** What is said in the place of a table without rows. */
  empty: Text;
}): VNode {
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
          {rows.map((row) => (
            <tr key={keyOf(row)}>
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
