// SPDX-License-Identifier: GPL-2.0
// Phases and the accesses of the hottest functions, over the heatmap's columns.

const PHASE_HEIGHT = 20;

/** @param {Report} report @return {number} a column's length, in seconds or accesses */
const columnLength = ({heatmap}) => heatmap.column_seconds ?? heatmap.column_accesses;

/** @param {Report} report @return {Scale} a scale from columns to seconds, or to accesses */
function clockOf(report) {
  const start = report.heatmap.column_seconds ? report.page.from_seconds : 0;
  return d3.scaleLinear().range([start, start + columnLength(report)]);
}

/** @param {Report} report @return {Format} */
const clockFormat = report => report.heatmap.column_seconds ? formatSeconds : formatCount;

/** @param {Report} report @return {Object[]} the phases, each with its `columns` */
function phasesOf(report) {
  const clock = clockOf(report);
  return (report.time?.phases ?? []).map((phase, i, all) => {
    const end = phase.to ?? all[i + 1]?.first_access ?? report.seen.accesses;
    return {...phase, columns: [phase.from ?? phase.first_access, end].map(clock.invert)};
  });
}

class Timeline {
  /** @param {Report} report */
  constructor(report) {
    const {cells, sites} = report.slices;
    const hottest = report.functions.slice(0, NR_SERIES).filter(row => shareOf(row).value >= 0.005);
    const keys = hottest.map(functionKey);
    const seriesOfSite = sites.map(site => keys.indexOf(functionKey(site)));
    this.report = report;
    this.names = [...hottest.map(row => row.name), 'other functions'];
    this.stacks = d3.range(report.heatmap.columns).map(() => this.names.map(() => 0));
    for (const {column, site, weight} of cells)
      this.stacks[column][seriesOfSite[site] >= 0 ? seriesOfSite[site] : keys.length] += weight;
    this.most = d3.max(this.stacks, stack => d3.sum(stack)) || 1;
    this.phases = phasesOf(report);
  }

  /** @param {number} series */
  colorOf(series) {
    return seriesColor(series < this.names.length - 1 ? series : -1);
  }

  /**
   * @param {D3Selection} layer
   * @param {Scale} x from columns
   * @param {number} height
   */
  draw(layer, x, height) {
    const y = d3.scaleLinear().domain([0, this.most]).range([height, PHASE_HEIGHT + 6]);
    this.stacks.forEach((stack, column) => {
      let below = 0;
      stack.forEach((weight, series) => {
        if (weight > 0)
          addShape(layer, 'rect', {
            x: x(column),
            width: 0.92 * (x(1) - x(0)),
            y: y(below + weight),
            height: y(0) - y(weight),
          }).style('fill', this.colorOf(series));
        below += weight;
      });
    });
    for (const phase of this.phases) {
      const [left, right] = phase.columns.map(x);
      const [from, to] = [Math.max(left, 0), Math.min(right, x.range()[1])];
      if (!(to > from)) continue;
      addShape(layer, 'rect.phase', {x: from, width: to - from, height: PHASE_HEIGHT, rx: 4});
      if (to - from > 14)
        addShape(layer, 'text.label', {x: from + 4, y: 14},
                 to - from > 50 ? shorten(`${phase.kind} ${phase.function}`, (to - from) / 7) :
                                  phase.kind);
    }
  }

  /** @param {number} column with a fraction */
  phaseAt(column) {
    return this.phases.find(({columns}) => column >= columns[0] && column < columns[1]);
  }

  /** @param {number} column with a fraction @return {string[]} */
  describe(column) {
    const stack = this.stacks[Math.floor(column)], phase = this.phaseAt(column);
    const lines =
        stack.map((weight, i) => weight > 0 &&
                      `${formatPercent(weight / d3.sum(stack))} ${shorten(this.names[i], 60)}`);
    return [phase && `Phase ${phase.phase}, of kind ${phase.kind}`, ...lines].filter(Boolean);
  }
}
