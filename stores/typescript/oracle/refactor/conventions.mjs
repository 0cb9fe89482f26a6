/**
 * Names that something outside the sources relies on, so that no type error tells of a rename: the
 * exports that a tool finds by their file and name, and the members of outside data.
 */

/** @import { UseKind } from "../navigation/use-kinds.mjs" */

/** @type {{file: RegExp, name: RegExp, user: string}[]} */
const CONVENTIONS = [
  {
    file: /\/jsx-(dev-)?runtime(\/index)?\.[\w.]+$/,
    name: /^(jsxs?|jsxDEV|Fragment|jsxTemplate|jsxAttr|jsxEscape)$/,
    user: "the code that JSX is compiled to",
  },
  {
    file: /\/(route|\+server)\.\w+$|\/pages\//,
    name: /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|ALL)$/,
    user: "a framework's router",
  },
  {
    file: /\/pages\//,
    name: /^(getServerSideProps|getStaticProps|getStaticPaths|config|prerender)$/,
    user: "Next.js or Astro",
  },
  {
    file: /\/app\/(.*\/)?(page|layout|route)\.\w+$/,
    name: /^(metadata|viewport|generate(Metadata|Viewport|StaticParams)|dynamic|revalidate|runtime)$/,
    user: "Next.js",
  },
  {
    file: /\/(\+(page|layout|server)|hooks)(\.server|\.client)?\.\w+$/,
    name: /^(load|actions|entries|prerender|ssr|csr|trailingSlash|handle(Error|Fetch)?)$/,
    user: "SvelteKit",
  },
  {
    file: /\/app\/(routes\/|root\.)/,
    name: /^(loader|action|clientLoader|clientAction|meta|links|headers|ErrorBoundary)$/,
    user: "React Router",
  },
];

/**
 * Why no search can find all the uses of a name that a file may export, if that is so.
 * @param {string} file from the top of the workspace, with a slash before it
 * @param {string} name
 */
export function unseenUser(file, name) {
  const found = CONVENTIONS.find((it) => it.file.test(file) && it.name.test(name));
  return found && `${found.user} looks this export up by its name; keep the name`;
}

/**
 * Why a member that only types declare must have a further user, if its uses show that.
 * @param {ReadonlySet<UseKind>} kinds
 */
export function unseenPartner(kinds) {
  const isSet = kinds.has("write") || kinds.has("implements");
  const isRead = kinds.has("read") || kinds.has("call") || kinds.has("new");
  if (isRead && !isSet)
    return "no code sets this member, so its values come from outside, under the old name";
  if (isSet && !isRead && !kinds.has("type"))
    return "no code reads this member, so something outside may, under the old name";
  return undefined;
}
