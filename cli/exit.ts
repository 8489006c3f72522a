export const EXIT = {
  fine: 0,
  errors: 1,
  usage: 2,
  /** A destructive change that was not acknowledged. */
  destructive: 3,
  /** As a shell reports Ctrl-C. */
  interrupted: 130,
} as const;
