// What stands in a request for something that servers refuse or that cannot be sent.

export const emptyReply = '(no reply)';
export const emptyText = '(empty)';
export const missingImage = '[An image was here, but its file is gone.]';
