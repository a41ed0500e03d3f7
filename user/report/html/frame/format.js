// SPDX-License-Identifier: GPL-2.0
// Numbers as words. Each function gives '' for what is not known.

/** @typedef {{value: ?number, low?: ?number, high?: ?number, method?: string}} Estimate */
/** @typedef {function(?number): string} Format */

/** @param {*} value */
const isKnown = value => value !== null && value !== undefined && !Number.isNaN(value);

/**
 * @param {number} base
 * @param {string[]} units one for each power of the base
 * @return {Format}
 */
function scaledFormat(base, units) {
  return number => {
    if (!isKnown(number)) return '';
    let power = 0;
    for (; Math.abs(number) >= base && power < units.length - 1; power++) number /= base;
    return (Math.abs(number) >= 100 ? Math.round(number) : +number.toPrecision(3)) + units[power];
  };
}

const formatBytes = scaledFormat(1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB', ' EiB']);
const formatRough = scaledFormat(1000, ['', ' k', ' M', ' G', ' T', ' P']);
const formatNanoseconds = scaledFormat(1000, [' ns', ' µs', ' ms', ' s']);

/** @type {Format} */
const formatSeconds = seconds => seconds === 0 ? '0' : formatNanoseconds((seconds ?? NaN) * 1e9);

/** @type {Format} */
const formatCount = count => isKnown(count) ? d3.format(',.0f')(count) : '';

/** @type {Format} */
function formatPercent(share) {
  if (!isKnown(share)) return '';
  return share > 0 && share < 0.0005 ? '<0.1%' : `${(100 * share).toFixed(1)}%`;
}

/** @param {Estimate} estimate */
const isExact = estimate =>
    isKnown(estimate.value) && isKnown(estimate.low) && estimate.low === estimate.high;

/**
 * @param {Estimate} estimate
 * @param {Format} format
 */
function formatEstimate(estimate, format) {
  if (isKnown(estimate.value)) return (isExact(estimate) ? '' : '≈ ') + format(estimate.value);
  return estimate.low > 0 ? `≥ ${format(estimate.low)}` : '';
}

/**
 * @param {Estimate} estimate
 * @param {Format} format
 * @return {string} its bounds and its method
 */
function formatBounds(estimate, format) {
  if (isExact(estimate)) return 'exact';
  const bounds = isKnown(estimate.high) ? `${format(estimate.low)} to ${format(estimate.high)}` :
                                          estimate.low > 0 && `at least ${format(estimate.low)}`;
  return [bounds, estimate.method].filter(Boolean).join(', ');
}

/**
 * @param {string} name
 * @param {number} length
 */
const shorten = (name, length) => name.length > length ? `${name.slice(0, length - 1)}…` : name;

/** @param {?string} path */
const baseName = path => path?.slice(path.lastIndexOf('/') + 1);
