// A new site most likely keeps the time of the computer on which it is created.
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
for (const option of document.querySelectorAll("[name=timezone] option")) {
  if (option.value === timeZone) option.selected = true;
}
