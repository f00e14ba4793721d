export const attachmentPrompts = {
  pdfCut: (read: number, pages: number): string => `[Only the first ${read} of ${pages} pages were read.]`,
};
