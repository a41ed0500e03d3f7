// SPDX-License-Identifier: GPL-2.0
#include "trace/records.h"

#define ANY_U32 (UINT64_C(1) << 32)
/* No run makes this many accesses, and sums of such weights stay finite. */
#define WEIGHT_MAX 1e30

uint64_t open_record(struct coder *coder, struct cursor sections[NR_SECTIONS],
		     const struct id_counts *defined, struct pool *pool)
{
	struct cursor *records = &sections[SECTION_RECORDS];
	uint64_t tag = cursor_varint(records);
	uint64_t size = cursor_varint(records);

	*coder = (struct coder){
		.defined = defined,
		.in = cursor_take(records, size),
		.text_in = sections[SECTION_TEXT],
		.pool = pool,
	};
	code_require(coder, !records->failed && size <= RECORD_MAX);
	return coder->error ? 0 : tag;
}

static void code_share(struct coder *coder, double *share, double base)
{
	code_real(coder, share, base);
	code_require(coder, *share >= 0 && *share <= 1);
}

/* For text that the model promises is not NULL. */
static void code_name(struct coder *coder, const char **name)
{
	code_text(coder, name);
	if (coder_reads(coder) && !*name)
		*name = "";
}

void code_info(struct coder *coder, struct mst_info *info)
{
	code_text(coder, &info->source);
	code_text(coder, &info->mode);
	code_text(coder, &info->host);
	code_text(coder, &info->command);
	code_text(coder, &info->guard);
	code_u32(coder, &info->capabilities);
	code_share(coder, &info->ratio, 0);
	code_u32(coder, &info->window);
	code_u64(coder, &info->seed);
	code_u64(coder, &info->start_ns);
	code_u64(coder, &info->start_unix_ns);
}

void code_module(struct coder *coder, struct mst_module *module)
{
	uint8_t *id;

	code_name(coder, &module->path);
	code_u32(coder, &module->build_id_size);
	id = code_list(coder, module->build_id, module->build_id_size, 1);
	module->build_id = id;
	if (!id || coder->error)
		return;
	if (coder_reads(coder))
		memcpy(id, cursor_take(&coder->in, module->build_id_size).at,
		       module->build_id_size);
	else
		buffer_put(coder->out, id, module->build_id_size);
}

static void code_frame(struct coder *coder, struct mst_frame *frame)
{
	code_text(coder, &frame->function);
	code_text(coder, &frame->file);
	code_u32(coder, &frame->line);
}

static void code_callers(struct coder *coder, struct mst_site *site)
{
	struct mst_frame *callers;

	code_u32(coder, &site->nr_callers);
	callers = code_list(coder, site->callers, site->nr_callers,
			    sizeof(*callers));
	for (uint32_t i = 0; i < site->nr_callers && !coder->error; i++)
		code_frame(coder, &callers[i]);
	site->callers = callers;
}

void code_site(struct coder *coder, struct mst_site *site,
	       const struct mst_site *last)
{
	code_optional_id(coder, &site->module, coder->defined->modules);
	code_delta64(coder, &site->offset, last->offset);
	code_delta64(coder, &site->ip, last->ip + site->offset - last->offset);
	code_u32(coder, &site->size);
	code_u32(coder, &site->kind);
	code_require(coder, site->kind <= MST_STORE);
	code_u32(coder, &site->static_class);
	code_text(coder, &site->function);
	code_text(coder, &site->file);
	code_delta32(coder, &site->line, last->line);
	code_callers(coder, site);
	code_u32(coder, &site->implied_loads);
	if (coder_has_more(coder))
		code_text(coder, &site->field);
	if (coder_has_more(coder))
		code_u32(coder, &site->column);
}

static void code_instructions(struct coder *coder, struct mst_code_block *block)
{
	struct mst_instruction *list;
	uint64_t nr_sites = 0;

	code_u32(coder, &block->nr_instructions);
	list = code_list(coder, block->instructions, block->nr_instructions,
			 sizeof(*list));
	for (uint32_t i = 0; i < block->nr_instructions && !coder->error; i++) {
		code_u32(coder, &list[i].length);
		code_u32(coder, &list[i].nr_sites);
		nr_sites += list[i].nr_sites;
		for (int word = 0; word < 2; word++) {
			code_u64(coder, &list[i].uses[word]);
			code_u64(coder, &list[i].address_uses[word]);
			code_u64(coder, &list[i].defines[word]);
		}
	}
	code_require(coder, nr_sites <= block->nr_sites);
	block->instructions = list;
}

void code_code_block(struct coder *coder, struct mst_code_block *block)
{
	uint64_t *successors;

	code_optional_id(coder, &block->module, coder->defined->modules);
	code_u64(coder, &block->offset);
	code_delta64(coder, &block->ip, block->offset);
	code_u32(coder, &block->nr_sites);
	code_u32s(coder, &block->sites, block->nr_sites, coder->defined->sites);
	code_instructions(coder, block);
	code_u32(coder, &block->nr_successors);
	successors = code_list(coder, block->successors, block->nr_successors,
			       sizeof(*successors));
	for (uint32_t i = 0; i < block->nr_successors && !coder->error; i++)
		code_delta64(coder, &successors[i], block->offset);
	block->successors = successors;
	if (!coder_has_more(coder))
		return;
	code_u32(coder, &block->ending);
	code_frame(coder, &block->first);
	code_frame(coder, &block->last);
}

static void code_column(struct coder *coder, const uint32_t **column,
			uint32_t count)
{
	bool present = *column;

	code_bool(coder, &present);
	if (present)
		code_u32s(coder, column, count, ANY_U32);
}

void code_window(struct coder *coder, struct mst_window *window,
		 const struct mst_window *last)
{
	code_delta32(coder, &window->host, last->host);
	code_delta32(coder, &window->space, last->space);
	code_delta32(coder, &window->pid, last->pid);
	code_delta32(coder, &window->tid, last->tid);
	code_delta32(coder, &window->cpu, last->cpu);
	code_delta64(coder, &window->start_ns, last->end_ns);
	code_delta64(coder, &window->end_ns, window->start_ns);
	code_u32(coder, &window->end);
	code_bool(coder, &window->continues);
	code_real(coder, &window->weight, last->weight);
	code_require(coder,
		     window->weight >= 0 && window->weight <= WEIGHT_MAX);
	code_u32(coder, &window->unit);
	code_u32(coder, &window->origin);
	code_share(coder, &window->rate, last->rate);
	code_delta64(coder, &window->period_ns, last->period_ns);
	code_u32(coder, &window->count);
	code_require(coder, window->count <= MST_WINDOW_MAX);

	code_column(coder, &window->size, window->count);
	code_column(coder, &window->latency, window->count);
	code_column(coder, &window->level, window->count);
	code_column(coder, &window->outcome, window->count);
	code_u32(coder, &window->path_length);
	code_u32s(coder, &window->path, window->path_length,
		  coder->defined->code_blocks);
	code_u32(coder, &window->stack_depth);
	code_u32s(coder, &window->stack, window->stack_depth,
		  coder->defined->sites);
}

void code_hashed(struct coder *coder, struct mst_hashed *hashed)
{
	code_u32(coder, &hashed->hash);
	code_u64(coder, &hashed->seed);
	code_u32(coder, &hashed->block_size);
	code_share(coder, &hashed->rate, 0);
}

static void code_mapping(struct coder *coder, struct mst_mapping *mapping)
{
	code_u64(coder, &mapping->start);
	code_delta64(coder, &mapping->end, mapping->start);
	code_u64(coder, &mapping->offset);
	code_u32(coder, &mapping->protection);
	code_name(coder, &mapping->path);
}

static void code_fields(struct coder *coder, struct mst_allocation *object)
{
	struct mst_field *fields;

	code_u32(coder, &object->nr_fields);
	fields = code_list(coder, object->fields, object->nr_fields,
			   sizeof(*fields));
	for (uint32_t i = 0; i < object->nr_fields && !coder->error; i++) {
		code_text(coder, &fields[i].name);
		code_u64(coder, &fields[i].offset);
		code_u64(coder, &fields[i].size);
		code_u64(coder, &fields[i].element_size);
		code_u32(coder, &fields[i].nr_descendants);
		code_require(coder,
			     fields[i].nr_descendants < object->nr_fields - i);
	}
	object->fields = fields;
}

static void code_allocation(struct coder *coder, struct mst_allocation *object)
{
	code_u32(coder, &object->storage);
	code_u64(coder, &object->start);
	code_u64(coder, &object->bytes);
	code_u64(coder, &object->freed_ns);
	code_optional_id(coder, &object->site, coder->defined->sites);
	code_optional_id(coder, &object->caller, coder->defined->sites);
	code_text(coder, &object->name);
	if (!coder_has_more(coder))
		return;
	code_text(coder, &object->declared);
	code_fields(coder, object);
	code_u32(coder, &object->first_access);
}

static void code_allocation_totals(struct coder *coder,
				   struct mst_allocation_totals *totals)
{
	code_optional_id(coder, &totals->site, coder->defined->sites);
	code_optional_id(coder, &totals->caller, coder->defined->sites);
	code_u64(coder, &totals->count);
	code_u64(coder, &totals->bytes);
}

bool code_event(struct coder *coder, struct mst_event *event)
{
	code_u32(coder, &event->type);
	code_u32(coder, &event->host);
	code_u32(coder, &event->space);
	code_u32(coder, &event->pid);
	code_u32(coder, &event->tid);
	code_u64(coder, &event->time_ns);

	switch (event->type) {
	case MST_EVENT_MAPPING:
		code_mapping(coder, &event->mapping);
		return true;
	case MST_EVENT_TOTALS:
		code_u64(coder, &event->totals.accesses);
		code_u32(coder, &event->totals.origin);
		return true;
	case MST_EVENT_MARK:
		code_bool(coder, &event->mark.begin);
		return true;
	case MST_EVENT_LOSS:
		code_u64(coder, &event->loss.records);
		code_u64(coder, &event->loss.windows);
		return true;
	case MST_EVENT_UNSEEN:
		code_u32(coder, &event->unseen.cause);
		code_u64(coder, &event->unseen.count);
		code_u64(coder, &event->unseen.ns);
		return true;
	case MST_EVENT_RESIDENT:
		code_u64(coder, &event->resident.start);
		code_delta64(coder, &event->resident.end,
			     event->resident.start);
		code_u64(coder, &event->resident.bytes);
		return true;
	case MST_EVENT_ALLOCATION:
		code_allocation(coder, &event->allocation);
		return true;
	case MST_EVENT_ALLOCATION_TOTALS:
		code_allocation_totals(coder, &event->allocation_totals);
		return true;
	case MST_EVENT_PROCESS:
		code_text(coder, &event->process.host);
		code_text(coder, &event->process.command);
		code_u32(coder, &event->process.parent_pid);
		code_optional_id(coder, &event->process.rank, MST_NO_ID);
		return true;
	}
	return false;
}

static void code_cell(struct coder *coder, struct mst_cell *cell)
{
	code_u32(coder, &cell->type);
	switch (cell->type) {
	case MST_CELL_NULL:
		break;
	case MST_CELL_UNSIGNED:
		code_u64(coder, &cell->u);
		break;
	case MST_CELL_SIGNED:
		code_delta64(coder, &cell->u, 0);
		break;
	case MST_CELL_REAL:
		code_real(coder, &cell->real, 0);
		break;
	case MST_CELL_TEXT:
		code_name(coder, &cell->text);
		break;
	default:
		code_require(coder, false);
	}
}

void code_table(struct coder *coder, struct mst_table *table)
{
	struct mst_cell *cells;
	const char **columns;
	uint64_t nr_cells;

	code_name(coder, &table->name);
	code_u32(coder, &table->host);
	code_u32(coder, &table->space);
	code_u32(coder, &table->nr_columns);
	columns = code_list(coder, table->columns, table->nr_columns,
			    sizeof(*columns));
	for (uint32_t i = 0; i < table->nr_columns && !coder->error; i++)
		code_name(coder, &columns[i]);
	table->columns = columns;

	code_u32(coder, &table->nr_rows);
	nr_cells = (uint64_t)table->nr_rows * table->nr_columns;
	cells = code_list(coder, table->cells, nr_cells, sizeof(*cells));
	for (uint64_t i = 0; i < nr_cells && !coder->error; i++)
		code_cell(coder, &cells[i]);
	table->cells = cells;
}

void code_index_entry(struct coder *coder, struct index_entry *entry)
{
	code_u64(coder, &entry->offset);
	code_u64(coder, &entry->first_ns);
	code_delta64(coder, &entry->last_ns, entry->first_ns);
}
