// SPDX-License-Identifier: GPL-2.0
// For checking the scripts' JSDoc types. Calls into D3 itself go unchecked.

declare const d3: any;
type D3Selection = any;
type Scale = any;
