// SPDX-License-Identifier: GPL-2.0
/* Objections, and the checks that provoke them, which print TAP. */
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "frame.h"
#include "rules.h"
#include "session.h"

#define MAX_SHEETS 4
/* A driver that goes wrong does so at every access. */
#define MAX_WARNINGS 3

static bool checking;
static unsigned long objections[MAX_SHEETS]; /* a bit for each rule */
static atomic_t nr_warnings;

static unsigned long *objections_of(const struct model_sheet *sheet)
{
	size_t i = 0;

	while (i < MAX_SHEETS - 1 && model_sheets[i] != sheet)
		i++;
	return &objections[i];
}

bool model_is_checking(void)
{
	return READ_ONCE(checking);
}

void model_object(const struct model_sheet *sheet, unsigned int rule,
		  const char *format, ...)
{
	va_list arguments;
	struct va_format message = { format, &arguments };

	if (model_is_checking()) {
		set_bit(rule, objections_of(sheet));
		return;
	}
	va_start(arguments, format);
	WARN(atomic_add_unless(&nr_warnings, 1, MAX_WARNINGS),
	     "memsamp: the model objects: %s rule %u: %pV\n", sheet->name, rule,
	     &message);
	va_end(arguments);
}

bool model_objected(const struct model_sheet *sheet, unsigned int rule)
{
	return test_and_clear_bit(rule, objections_of(sheet));
}

/* Returns whether there were any. */
static bool print_stray_objections(struct seq_file *out)
{
	bool any = false;
	unsigned int rule;

	for (size_t i = 0; model_sheets[i]; i++) {
		for_each_set_bit(rule, &objections[i], BITS_PER_LONG) {
			seq_printf(out, "# unexpected objection: %s rule %u\n",
				   model_sheets[i]->name, rule);
			any = true;
		}
		objections[i] = 0;
	}
	return any;
}

static bool passes(struct seq_file *out, const struct model_check *check)
{
	const struct model_sheet *sheet = out->private;
	bool passed;

	sheet->reset();
	WRITE_ONCE(checking, true);
	passed = check->run();
	sheet->reset();
	WRITE_ONCE(checking, false);
	return !print_stray_objections(out) && passed;
}

static long run_checks(void *data)
{
	struct seq_file *out = data;
	const struct model_sheet *sheet = out->private;
	const struct model_check *check;
	unsigned long checked = 0;
	unsigned int nr = 0;

	for (check = sheet->checks; check && check->name; check++) {
		bool passed = passes(out, check);

		seq_printf(out, "%sok %u - %s rule %u: %s\n",
			   passed ? "" : "not ", ++nr, sheet->name, check->rule,
			   check->name);
		checked |= BIT(check->rule);
	}
	for (unsigned int rule = 1; rule <= sheet->nr_rules; rule++)
		if (!(checked & BIT(rule)))
			seq_printf(out, "not ok %u - %s rule %u has no check\n",
				   ++nr, sheet->name, rule);
	seq_printf(out, "1..%u\n", nr);
	return 0;
}

static int rules_show(struct seq_file *out, void *unused)
{
	int err;

	mutex_lock(&memsamp_lock);
	err = model_is_in_use() ? -EBUSY : work_on_cpu(0, run_checks, out);
	mutex_unlock(&memsamp_lock);
	return err;
}

/* With a buffer that is too small, seq_file would run the checks again. */
static int rules_open(struct inode *inode, struct file *file)
{
	return single_open_size(file, rules_show, inode->i_private, SZ_32K);
}

static const struct file_operations rules_fops = {
	.owner = THIS_MODULE,
	.open = rules_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = single_release,
};

void model_rules_publish(void)
{
	struct dentry *folder = debugfs_create_dir("rules", model_debugfs);

	for (size_t i = 0; model_sheets[i]; i++)
		debugfs_create_file(model_sheets[i]->name, 0400, folder,
				    (void *)model_sheets[i], &rules_fops);
}
