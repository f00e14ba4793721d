/** The summary gives the arguments, so that the model need not spend a request on asking for them. */
export const selfGroup = { name: 'self', summary: 'read_help {}, change_setting {key, value}, react {emoji}' };
