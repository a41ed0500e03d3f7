/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_RULES_H
#define MODEL_RULES_H

/* Adds a file for each sheet to model_debugfs. */
void model_rules_publish(void);

#endif
