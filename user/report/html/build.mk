# SPDX-License-Identifier: GPL-2.0
#
# The style and the scripts of the HTML pages, which are embedded. The scripts of
# each folder here are joined into one.

NODE_MODULES ?= /usr/share/nodejs
# Minimal systems drop /usr/share/doc, but never a package's copyright file.
D3_LICENSE ?= /usr/share/doc/node-d3/copyright

PAGE_SOURCE := user/report/html
PAGE_FOLDER := $(BUILD)/page
PAGE_SCRIPTS := $(sort $(wildcard $(PAGE_SOURCE)/*/*.js))
PAGE_PARTS := $(patsubst $(PAGE_SOURCE)/%/,$(PAGE_FOLDER)/%.js,$(sort $(dir $(PAGE_SCRIPTS))))
D3_SCRIPTS := $(foreach name,d3 d3-sankey,$(NODE_MODULES)/$(name)/dist/$(name).min.js)

# Either would end or swallow the element that holds the script.
check_inline = ! grep -qiE '</script|<!--' $@ || { echo "$@ cannot be inlined" >&2; false; }

$(D3_SCRIPTS) $(D3_LICENSE):
	@echo "$@ is missing: install node-d3, or set NODE_MODULES= and D3_LICENSE=" >&2; false

$(PAGE_FOLDER)/d3.js: $(D3_LICENSE) $(D3_SCRIPTS)
	$(call step,JOIN,$@)
	$(Q){ sed 's|^|// |' $< && awk '!/^\/\/. sourceMappingURL/' $(D3_SCRIPTS); } >$@
	$(Q)$(check_inline)

$(PAGE_PARTS): $(PAGE_FOLDER)/%.js: $(PAGE_SCRIPTS)
	$(call step,JOIN,$@)
	$(Q){ echo "'use strict';" && cat $(filter $(PAGE_SOURCE)/$*/%,$^); } >$@
	$(Q)$(check_inline)

PAGE_EMBEDDERS := $(patsubst %,$(BUILD)/%/$(PAGE_SOURCE)/embedded.S.o,obj san)
$(PAGE_EMBEDDERS): $(PAGE_PARTS) $(PAGE_FOLDER)/d3.js $(PAGE_SOURCE)/page.css
$(PAGE_EMBEDDERS): private override CPPFLAGS += -Wa,-I$(PAGE_FOLDER),-I$(PAGE_SOURCE)

CHECK_TYPES := tsc --allowJs --checkJs --noEmit --skipLibCheck --alwaysStrict \
	--target es2022 --lib es2022,dom

.PHONY: lint-javascript
lint-format: lint-javascript
lint-javascript:
	$(Q)clang-format --dry-run --Werror $(PAGE_SCRIPTS) $(wildcard selftests/cli/*/*.js)
	$(Q)for page in report diff; do $(CHECK_TYPES) $(PAGE_SOURCE)/d3.d.ts \
		$(PAGE_SOURCE)/frame/*.js $(PAGE_SOURCE)/$$page/*.js || exit; done

CLEAN_ALSO += page
