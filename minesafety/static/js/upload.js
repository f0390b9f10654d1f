// Lets files be dropped on the upload form, refuses too many or too large at once, and shows progress.
(() => {
  const form = document.querySelector("[data-upload]");
  if (!form) return;
  const [sending, error, button] = ["[data-sending]", ".error", "button"].map((part) => form.querySelector(part));
  const [bar, status] = sending.children;
  // Not `form.dataset`, which a field of that name would hide.
  const [mostFiles, mostBytes] = ["data-most-files", "data-most-bytes"].map((name) => form.getAttribute(name));

  function fail(message) {
    Object.assign(error, { textContent: message, hidden: false });
    sending.hidden = true;
    button.disabled = false;
  }

  function finished(request) {
    if (request.status === 200) return location.assign(request.responseURL);
    const isJson = request.getResponseHeader("Content-Type") === "application/json";
    fail(isJson ? JSON.parse(request.responseText).detail : `The upload failed (error ${request.status}).`);
  }

  function send() {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.upload.onload = () => {
      bar.removeAttribute("value");
      status.textContent = sending.dataset.sent ?? "Reading the first rows";
    };
    request.onload = () => finished(request);
    request.onerror = () => fail("The upload was interrupted. Nothing was stored.");
    request.open("POST", location.pathname);
    request.setRequestHeader("Accept", "application/json");
    request.send(new FormData(form));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const files = [...form.elements.files.files];
    if (files.length > mostFiles) return fail(`That is over ${mostFiles} files. Zip them.`);
    if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes)
      return fail(`That is over ${mostBytes / 2 ** 30} GB. Zip the files, or upload fewer at a time.`);
    [error.hidden, sending.hidden, button.disabled, status.textContent] = [true, false, true, "Uploading"];
    send();
  });

  for (const name of ["dragover", "dragleave", "drop"]) {
    form.addEventListener(name, (event) => {
      event.preventDefault();
      form.classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      form.elements.files.files = event.dataTransfer.files;
      form.requestSubmit();
    });
  }
})();
