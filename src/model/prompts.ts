// What stands in a request for something that servers refuse or that cannot be sent.

export const emptyReply = '(no reply)';
export const emptyText = '(empty)';
export const missingImage = '[An image was here, but its file is gone.]';
export const omittedImage = '[An image was here, but is left out to make room for newer ones.]';
export const refusedImage = '[An image was here, but you cannot see it.]';

export const transcribeAudio =
  'Write down what is said in this recording, in its own language. Output only those words.';
