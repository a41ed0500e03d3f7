// SPDX-License-Identifier: GPL-2.0
// A loop hot enough to be compiled. It follows harness.c's WORKLOAD_HOLD.
'use strict';
const fs = require('fs');

function round() {
	const table = new Int32Array(4096);
	let sum = 1;
	for (let i = 0; i < 1000000; i++) {
		sum = (Math.imul(sum, 31) + table[sum & 4095] + i) | 0;
		table[i & 4095] = sum;
	}
	return JSON.stringify([sum, table.sort()[100]]);
}

const result = round();

function repeat() {
	if (round() !== result)
		throw new Error('wrong result');
}

const hold = process.env.WORKLOAD_HOLD;
if (hold)
	for (fs.writeFileSync(hold, ''); fs.existsSync(hold);)
		repeat();
for (let i = 0; i < 8; i++)
	repeat();
console.log(result);
