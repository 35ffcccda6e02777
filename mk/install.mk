# See docs/install.md. wfrun finds its helpers by ../libexec/wfrun, so those two stay together.
PREFIX ?= /usr/local
DESTDIR ?=
ZSH_FUNCTIONS ?= $(PREFIX)/share/zsh/site-functions
DEB_PACKAGES := dpkg-dev binutils
TEST_PACKAGES += bash-completion zsh groff-base

INSTALLED := $(DESTDIR)$(PREFIX)
HELPERS := wfkeeper wfkernel

.PHONY: build-packages install uninstall deb test-install
build-packages:
	@scripts/install-packages.sh $(BUILD_PACKAGES)

install: all
	install -D -m755 -t "$(INSTALLED)/bin" $(BUILD)/wfrun
	install -D -m755 -t "$(INSTALLED)/libexec/wfrun" $(addprefix $(BUILD)/,$(HELPERS))
	install -D -m644 packaging/wfrun.bash "$(INSTALLED)/share/bash-completion/completions/wfrun"
	install -D -m644 packaging/wfrun.zsh "$(DESTDIR)$(ZSH_FUNCTIONS)/_wfrun"
	install -D -m644 /dev/null "$(INSTALLED)/share/man/man1/wfrun.1"
	$(BUILD)/wfrun help --man >"$(INSTALLED)/share/man/man1/wfrun.1"
	install -D -m644 -t "$(INSTALLED)/share/doc/wfrun" LICENSE README.md SPEC.md CHANGELOG.md
	@$(call install_tree,docs,share/doc/wfrun)
	@$(call install_tree,examples,share/wfrun)
	ln -sfn ../../wfrun/examples "$(INSTALLED)/share/doc/wfrun/examples"

# $(1) goes under $(2), without what runs have left in it. Scripts stay executable.
install_tree = echo 'install $(1) in $(INSTALLED)/$(2)' && \
	find $(1) -name '.*' -prune -o -type f -print | while IFS= read -r file; do \
		install -D -m$$([ -x "$$file" ] && echo 755 || echo 644) "$$file" \
			"$(INSTALLED)/$(2)/$$file" || exit; \
	done

uninstall:
	rm -f "$(INSTALLED)/bin/wfrun" "$(INSTALLED)/share/man/man1/wfrun.1" \
		"$(INSTALLED)/share/bash-completion/completions/wfrun" "$(DESTDIR)$(ZSH_FUNCTIONS)/_wfrun"
	rm -rf "$(INSTALLED)/libexec/wfrun" "$(INSTALLED)/share/doc/wfrun" "$(INSTALLED)/share/wfrun"

deb:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(DEB_PACKAGES)
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory -s -j$(JOBS) install DESTDIR=$(abspath $(BUILD))/deb/debian/wfrun \
		PREFIX=/usr ZSH_FUNCTIONS=/usr/share/zsh/vendor-completions >/dev/null
	@CC='$(CC)' CPPFLAGS='$(LANGUAGE) $(CPPFLAGS)' packaging/deb.sh $(BUILD)/deb $(BUILD)

# Installs the package on this machine for a moment, so it needs root.
test-install:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(DEB_PACKAGES) git
	@tests/install.sh
