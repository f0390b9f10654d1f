"""The pages and endpoints that change sensors. They lie in this app because each change re-judges alarms."""
