//! A fake of `tests/clouds`, through its control routes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde::de::DeserializeOwned;

pub struct Fake {
    /// Those that point a provider at it.
    pub variables: BTreeMap<String, String>,
    process: Child,
    client: reqwest::Client,
}

impl Fake {
    pub async fn start(name: &str) -> Fake {
        let until_closed = "import json, os; print(json.dumps(dict(os.environ)), flush=True); os.read(0, 1)";
        let mut command = Command::new("python3");
        command
            .args(["-m", "clouds", name, "--", "python3", "-c", until_closed])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let line =
            BufReader::new(process.stdout.take().unwrap()).lines().next().expect("run this through ./x test").unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let fake = Fake { variables: serde_json::from_str(&line).unwrap(), process, client };
        fake.control::<()>("unlimited").await;
        fake
    }

    async fn control<T: DeserializeOwned>(&self, route: &str) -> T {
        let url = format!("{}/_fake/{route}", self.variables["TFWASM_STAND_IN"]);
        self.client.post(url).send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn snapshot(&self) -> u32 {
        self.control("snapshot").await
    }

    pub async fn restore(&self, snapshot: u32) {
        self.control(&format!("restore/{snapshot}")).await
    }

    /// The kind of each object that exists, in order.
    pub async fn objects(&self) -> Vec<String> {
        let objects: Vec<String> = self.control("objects").await;
        objects.iter().map(|object| object.split(' ').next().unwrap().to_owned()).collect()
    }

    pub async fn fail(&self, how: &str, after: usize) {
        self.control(&format!("fail/{how}/{after}")).await
    }

    /// Ends the failure, and gives the requests since it was set.
    pub async fn end_failure(&self) -> Vec<String> {
        self.control("mend").await
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        let _ = self.process.wait();
    }
}
