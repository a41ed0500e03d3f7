// SPDX-License-Identifier: GPL-2.0
// Ranks code and objects within a part of the heatmap.

/**
 * A part of the heatmap. Each end is the first that is left out.
 * @typedef {{columns: [number, number], rows: ?[number, number]}} Part
 */

const functionKey = row => JSON.stringify([row.module, row.function ?? row.name]);
const lineKey = row => JSON.stringify([row.file ?? row.module, row.place]);
const instructionKey = row => JSON.stringify([row.module, row.offset ?? row.ip, row.kind]);

/**
 * @param {Object} cell of the slices
 * @param {Part} part
 * @return {number} how much of it lies there, if it is spread evenly over its rows
 */
function overlapOf(cell, {columns, rows}) {
  if (cell.column < columns[0] || cell.column >= columns[1]) return 0;
  if (!rows) return 1;
  const common = Math.min(cell.row + cell.rows, rows[1]) - Math.max(cell.row, rows[0]);
  return common > 0 ? common / cell.rows : 0;
}

/** The accesses in a part of the heatmap. */
class Slice {
  /**
   * @param {Report} report
   * @param {Part} part
   */
  constructor(report, part) {
    const {cells, sites, objects} = report.slices;
    this.pieces =
        cells.filter(cell => overlapOf(cell, part) > 0).map(cell => ({
                                                              site: sites[cell.site],
                                                              object: objects[cell.object],
                                                              weight: cell.weight *
                                                                  overlapOf(cell, part),
                                                              isWhole: overlapOf(cell, part) === 1,
                                                            }));
    this.weight = d3.sum(this.pieces, piece => piece.weight);
    this.shareOfRun = this.weight / d3.sum(cells, cell => cell.weight) || 0;
    this.nameless = d3.sum(this.pieces, piece => piece.site ? 0 : piece.weight) / this.weight || 0;
    this.isExact =
        !isSampled(report) && !this.nameless && this.pieces.every(piece => piece.isWhole);
  }

  /** @param {number} value @return {Estimate} */
  estimate(value) {
    return this.isExact ? {value, low: value, high: value} : {value, method: 'with no bounds'};
  }

  /**
   * @param {'site'|'object'} what
   * @param {function(Object): string} keyOf
   * @param {Object[]} rows of the whole run, which lend their other figures
   * @return {Object[]} hottest first, each with its share of the part as `selected`
   */
  rank(what, keyOf, rows) {
    const whole = new Map(rows.map(row => [keyOf(row), row]));
    const sums = new Map();
    for (const {[what]: item, weight} of this.pieces.filter(piece => piece[what])) {
      const key = keyOf(item);
      sums.set(key, {item, weight: weight + (sums.get(key)?.weight ?? 0)});
    }
    return [...sums]
        .sort((a, b) => b[1].weight - a[1].weight)
        .map(([key, {item, weight}]) => ({
               ...(whole.get(key) ?? {name: item.function, ...item}),
               selected: this.estimate(weight / this.weight),
             }));
  }
}
