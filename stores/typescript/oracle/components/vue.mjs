/** Vue, through the @vue/language-core that the project's vue-tsc runs on. */
import { createRequire } from "node:module";
import { join } from "node:path";

import { UNPARSED, unreported } from "./unparsed.mjs";
import { volarCode } from "./volar.mjs";

/**
 * @import { Dialect, Setting } from "./dialect.js"
 */

/**
 * @param {Setting} setting
 * @returns {Dialect}
 */
export function loadVue({ syntax, system, home, config, parsed }) {
  const core = createRequire(join(home, "package.json"))("@vue/language-core");
  // Before 3.2, vue-tsc writes the types that its code needs into node_modules.
  /** @type {Map<string, string>} */
  const supplied = new Map();
  const writeFile = supplied.set.bind(supplied);
  const { vueOptions } = core.createParsedCommandLine(syntax, { ...system, writeFile }, config);
  core.writeGlobalTypes?.(vueOptions, writeFile);
  const plugin = core.createVueLanguagePlugin(syntax, parsed.options, vueOptions, String);
  /** @type {string[]} */
  const extensions = core.getAllExtensions(vueOptions);
  return {
    extensions,
    options: { allowArbitraryExtensions: true },
    supplied,
    translate(path, text) {
      if (!extensions.some((extension) => path.endsWith(extension))) return undefined;
      const snapshot = syntax.ScriptSnapshot.fromString(text);
      const root = plugin.createVirtualCode(path, plugin.getLanguageId(path), snapshot, {});
      const code = volarCode(core, plugin.typescript.getServiceScript(root));
      /** @type {{message: string, loc?: {start: {offset: number}}}[]} */
      const errors = root.vueSfc?.errors ?? [];
      const markup = errors.map(({ message, loc }) => ({
        start: loc?.start.offset ?? 0,
        messageText: message,
        code: 0,
      }));
      return {
        codes: [code],
        partial: markup.length > 0 ? UNPARSED : whyTemplateUnread(root.sfc.template, vueOptions),
        problems: (service) => (markup.length > 0 ? markup : unreported(code, service, path)),
      };
    },
  };
}

/**
 * @param {{lang: string, ast: unknown, attrs: {src?: string}} | undefined} template
 * @param {{skipTemplateCodegen: boolean}} options
 */
function whyTemplateUnread(template, { skipTemplateCodegen }) {
  if (!template) return undefined;
  if (skipTemplateCodegen) return "its tsconfig sets skipTemplateCodegen";
  if (template.attrs.src) return "vue-tsc does not read a template in another file";
  if (template.ast) return undefined;
  return `its template is in ${template.lang}: add a plugin for that to \`vueCompilerOptions\``;
}
