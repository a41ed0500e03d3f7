// SPDX-License-Identifier: GPL-2.0
// Prints the seconds of CPU time that the browser's main thread takes to show a page.
'use strict';

const {Browser} = require('./browser.js');

const browser = new Browser();

/** @param {string} page */
async function measure(page) {
  await browser.open(page);
  await browser.send('Performance.enable', {timeDomain: 'threadTicks'});
  await browser.open(page);
  await browser.locate('h1');
  const {metrics} = await browser.send('Performance.getMetrics');
  console.log(metrics.find(metric => metric.name === 'TaskDuration').value.toFixed(2));
}

measure(process.argv[2]).finally(() => browser.close());
