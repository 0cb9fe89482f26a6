/** A request that cannot be answered, for a cause that the caller can mend. */
export class Refusal extends Error {
  /**
   * @param {string} reason a snake_case code
   * @param {string} message the cause and the remedy
   * @param {object} details further fields of the failure
   */
  constructor(reason, message, details = {}) {
    super(message);
    this.reason = reason;
    this.details = details;
  }
}
