/** One entry of a prop that is a map. */
export type EntryOf<Entries> = NonNullable<Entries>[keyof NonNullable<Entries>];

/** One item of a prop that is a list. */
export type ItemOf<Items> = NonNullable<Items> extends readonly (infer Item)[] ? Item : never;

/** Props whose chart values have a type of their own. TypeScript takes no interface for a `Record<string, unknown>`. */
export type WithValues<Props extends { values?: unknown }, Values> = {
  [Key in keyof Props]: Key extends "values" ? Values : Props[Key];
};
