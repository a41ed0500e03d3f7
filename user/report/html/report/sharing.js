// SPDX-License-Identifier: GPL-2.0
// Cache lines that threads share, and each side's code.

const LINES_WITH_SIDES = 20;

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addSharing(cards, report) {
  const {sharing, sharing_sides: sides, page} = report;
  if (!sharing?.length)
    return addAbsence(cards, 'sharing', 'Sharing between threads',
                      page.notes.sharing ?? 'no line was seen that one writes and another uses.');
  const card = addCard(cards, {
    id: 'sharing',
    title: 'Lines that one thread writes and another uses',
    note:
        'True sharing is of the same bytes, false sharing of other bytes. Contested accesses could collide.',
    wide: true,
  });
  new Table(card.classed('short', true),
            [
              nameColumn('Line', row => row.address),
              textColumn('Sharing', row => row.kind),
              nameColumn('Object', row => row.object),
              nameColumn('Shares with', row => row.other_object),
              numberColumn('Threads', row => row.threads),
              numberColumn('Writers', row => row.writers),
              estimateColumn('Contested', row => asSeen(report, row.contested), formatCount),
            ],
            sharing);
  const sideColumns = [
    numberColumn('Thread', row => row.tid, String),
    textColumn('Does', row => row.kind),
    textColumn('Bytes', row => row.bytes),
    nameColumn('Field', row => row.field),
    nameColumn('Function', row => row.function),
    nameColumn('Place', row => row.site),
    numberColumn('Seen', row => row.seen),
  ];
  addChoice(card, d3.range(Math.min(sharing.length, LINES_WITH_SIDES)),
            line => `Who uses ${sharing[line].address}`,
            (body, line) => new Table(body, sideColumns, sides.filter(side => side.line === line)));
}
