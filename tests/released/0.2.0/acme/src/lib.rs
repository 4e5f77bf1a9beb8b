mod api;
mod note;

tfwasm_sdk::export! { resources: [note::Note] }
